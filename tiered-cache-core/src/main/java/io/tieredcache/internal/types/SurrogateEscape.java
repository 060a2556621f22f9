package io.tieredcache.internal.types;

import java.util.HexFormat;

/** Carries any Java string, lone surrogates included, in well-formed Unicode text. */
public final class SurrogateEscape {
  /** A noncharacter, so that no real text needs an escape. Four hex digits follow it. */
  private static final char ESCAPE = '\uffff';

  private static final HexFormat HEX = HexFormat.of();

  private SurrogateEscape() {}

  public static String escape(String text) {
    int first = 0;
    while (first < text.length() && !needsEscape(text, first)) {
      first++;
    }
    if (first == text.length()) {
      return text;
    }
    StringBuilder escaped = new StringBuilder().append(text, 0, first);
    for (int i = first; i < text.length(); i++) {
      if (needsEscape(text, i)) {
        escaped.append(ESCAPE).append(HEX.toHexDigits(text.charAt(i)));
      } else {
        escaped.append(text.charAt(i));
      }
    }
    return escaped.toString();
  }

  public static String unescape(String text) {
    int next = text.indexOf(ESCAPE);
    if (next < 0) {
      return text;
    }
    StringBuilder plain = new StringBuilder();
    int done = 0;
    for (; next >= 0; next = text.indexOf(ESCAPE, done)) {
      plain
          .append(text, done, next)
          .append((char) HexFormat.fromHexDigits(text, next + 1, next + 5));
      done = next + 5;
    }
    return plain.append(text, done, text.length()).toString();
  }

  private static boolean needsEscape(String text, int index) {
    char c = text.charAt(index);
    if (c < Character.MIN_SURROGATE) {
      return false;
    } else if (Character.isHighSurrogate(c)) {
      return index + 1 == text.length() || !Character.isLowSurrogate(text.charAt(index + 1));
    } else if (Character.isLowSurrogate(c)) {
      return index == 0 || !Character.isHighSurrogate(text.charAt(index - 1));
    }
    return c == ESCAPE;
  }
}
