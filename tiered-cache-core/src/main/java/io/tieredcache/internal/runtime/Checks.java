package io.tieredcache.internal.runtime;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Utf8;
import io.tieredcache.spi.Change;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Checks of settings, whose messages name the setting and its value. */
public final class Checks {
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
}
