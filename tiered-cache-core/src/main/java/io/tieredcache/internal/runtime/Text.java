package io.tieredcache.internal.runtime;

import com.google.common.base.Ascii;
import com.google.common.base.CharMatcher;

/** Puts users' keys and names into messages. */
public final class Text {
  private Text() {}

  /** Shortens the text and masks control characters, so that it cannot forge a log line. */
  public static String quote(String text) {
    return '"'
        + CharMatcher.javaIsoControl().replaceFrom(Ascii.truncate(text, 100, "..."), '?')
        + '"';
  }
}
