package io.tieredcache.internal.runtime;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.CharMatcher;
import com.google.common.base.Utf8;
import io.tieredcache.spi.Change;
import java.time.Duration;
import java.util.Collection;
import org.jspecify.annotations.Nullable;

/** Checks of settings, whose messages name the setting and its value. */
public final class Checks {
  private static final int MAX_TAGS = 1_000;

  private Checks() {}

  public static void that(boolean valid, String setting, String rule, Object value) {
    if (!valid) {
      throw new IllegalArgumentException(setting + " must be " + rule + ", but was " + value);
    }
  }

  public static void positive(String setting, long value) {
    that(value > 0, setting, "positive", value);
  }

  public static void positive(String setting, @Nullable Duration value) {
    if (value != null) {
      that(!value.isNegative() && !value.isZero(), setting, "positive", value);
    }
  }

  public static void notNegative(String setting, @Nullable Long value) {
    if (value != null) {
      that(value >= 0, setting, "zero or more", value);
    }
  }

  public static void name(String setting, String name) {
    that(UTF_8.newEncoder().canEncode(name), setting, "well-formed Unicode", Text.quote(name));
    that(
        !name.isEmpty() && Utf8.encodedLength(name) <= Change.MAX_NAME_BYTES,
        setting,
        "1 to " + Change.MAX_NAME_BYTES + " bytes long",
        Text.quote(name));
  }

  /** Checks the distinct tags of one entry. */
  public static void tags(Collection<String> tags) {
    that(
        tags.size() <= MAX_TAGS,
        "The number of an entry's tags",
        "at most " + MAX_TAGS,
        tags.size());
    tags.forEach(Checks::tag);
  }

  /** A tag must be its own text as a key, which would escape the noncharacter U+FFFF. */
  public static void tag(@Nullable String tag) {
    if (tag == null) {
      throw new IllegalArgumentException("A tag must not be null");
    }
    boolean isShortAscii =
        !tag.isEmpty()
            && tag.length() <= Change.MAX_NAME_BYTES
            && CharMatcher.ascii().matchesAllOf(tag);
    if (!isShortAscii) {
      // A tag may be part of a value, so no message quotes it.
      that(
          UTF_8.newEncoder().canEncode(tag) && tag.indexOf('\uffff') < 0,
          "A tag",
          "well-formed Unicode without U+FFFF",
          "not");
      int bytes = Utf8.encodedLength(tag);
      that(
          bytes > 0 && bytes <= Change.MAX_NAME_BYTES,
          "A tag",
          "1 to " + Change.MAX_NAME_BYTES + " bytes long",
          bytes);
    }
  }
}
