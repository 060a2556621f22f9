package io.tieredcache.internal.rows;

import com.google.common.base.CharMatcher;
import com.google.common.base.Strings;
import java.util.Locale;
import java.util.regex.Pattern;

/**
 * A table as a mapping names it. Its case does not matter, since that differs between databases.
 *
 * @param text the table's own name, and at most its schema. What comes before that is the database
 *     in an event, but the connector's prefix in a topic, which is all that a tombstone has.
 */
record TableName(String text) {
  private static final Pattern NOT_IN_TOPICS = Pattern.compile("[^\\w.-]");
  private static final CharMatcher DIGITS = CharMatcher.inRange('0', '9');
  private static final int MIN_COMMON_LETTERS = 3;

  static TableName of(String given) {
    return new TableName(lastParts(given, 2));
  }

  private static String lastParts(String name, int count) {
    int dot = name.length();
    for (int i = 0; i < count; i++) {
      dot = name.lastIndexOf('.', dot - 1);
    }
    return name.substring(dot + 1);
  }

  boolean matches(String qualified) {
    int start = qualified.length() - text.length();
    return qualified.regionMatches(true, start, text, 0, text.length())
        && (start == 0 || qualified.charAt(start - 1) == '.');
  }

  /** Debezium replaces each character that a topic's name cannot have. */
  TableName inTopics() {
    return new TableName(NOT_IN_TOPICS.matcher(text).replaceAll("_"));
  }

  /** Returns whether one letter is added, missing, wrong, or swapped with the next. */
  boolean isSlipFor(String qualified) {
    String other = lastParts(qualified, text.contains(".") ? 2 : 1).toLowerCase(Locale.ROOT);
    String own = text.toLowerCase(Locale.ROOT);
    int start = Strings.commonPrefix(own, other).length();
    int end = Strings.commonSuffix(own.substring(start), other.substring(start)).length();
    String ours = own.substring(start, own.length() - end);
    String theirs = other.substring(start, other.length() - end);
    boolean isSwap = ours.length() == 2 && theirs.contentEquals(new StringBuilder(ours).reverse());
    return (isSwap || Math.max(ours.length(), theirs.length()) == 1)
        && start + end >= MIN_COMMON_LETTERS
        && DIGITS.matchesNoneOf(ours + theirs); // Such tables come in series.
  }
}
