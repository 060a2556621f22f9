package io.tieredcache.config;

import com.google.common.base.Ascii;
import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import com.google.common.primitives.Longs;
import com.typesafe.config.Config;
import com.typesafe.config.ConfigException;
import com.typesafe.config.ConfigValueFactory;
import io.tieredcache.Jitter;
import io.tieredcache.adapter.Messages;
import java.time.Duration;
import java.time.format.DateTimeParseException;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.regex.Pattern;

/**
 * One key and its value, as a source gave them. Typesafe Config reads the values; its messages are
 * replaced by ones that name the whole key and its source.
 *
 * @param key the key below {@code tieredcache.}, with nothing quoted
 * @param value a string or a list of strings; for a Kafka property, any object
 * @param fromEnvironment whether the key has lost its case and punctuation
 */
record Setting(String key, Object value, String source, boolean fromEnvironment) {
  /** Unlike String.strip, this knows the no-break space that comes with pasted text. */
  static final CharMatcher SPACE = CharMatcher.whitespace();

  private static final Pattern QUOTED =
      Pattern.compile("\".*\"|'.*'|\u201C.*\u201D|\u2018.*\u2019");
  private static final Splitter COMMAS = Splitter.on(',').trimResults().omitEmptyStrings();
  private static final String VALUE = "value";

  boolean isFor(String wanted) {
    return fromEnvironment ? variable(key).equals(variable(wanted)) : key.equals(wanted);
  }

  static String variable(String key) {
    return Ascii.toUpperCase(key).replaceAll("[^A-Z0-9]", "_");
  }

  /** Refuses stray quotes and bad encodings, which would silently turn a name into another. */
  void checkSpelling() {
    if ((key + value).indexOf('\uFFFD') >= 0) {
      throw problem("is not valid UTF-8; save the file in that encoding");
    }
    if (value instanceof String text && QUOTED.matcher(SPACE.trimFrom(text)).matches()) {
      throw problem("has quotes that would become part of its value; remove them");
    }
  }

  /** Returns a part of the value, to be read by itself. */
  Setting part(String text) {
    return new Setting(key, text, source, fromEnvironment);
  }

  String text() {
    if (value instanceof String text && !SPACE.matchesAllOf(text)) {
      return SPACE.trimFrom(text);
    }
    throw problem("must be one value, but is " + (value instanceof List ? "a list" : "empty"));
  }

  List<Setting> items() {
    return list().stream().map(this::part).toList();
  }

  List<String> list() {
    return value instanceof List<?> items
        ? items.stream().map(item -> SPACE.trimFrom(item.toString())).toList()
        : COMMAS.splitToList(value.toString());
  }

  String word() {
    return Ascii.toLowerCase(text());
  }

  boolean flag() {
    return part(word()).read("true or false", config -> config.getBoolean(VALUE));
  }

  long whole(long least, long most) {
    String rule = "a whole number from " + least + (most == Long.MAX_VALUE ? " up" : " to " + most);
    // Config's getLong would turn 10.000 into 10.
    Long number = Longs.tryParse(text());
    if (number == null || number < least || number > most) {
      throw mustBe(rule);
    }
    return number;
  }

  int count() {
    return (int) whole(0, Integer.MAX_VALUE);
  }

  int positiveInt() {
    return (int) whole(1, Integer.MAX_VALUE);
  }

  long positiveLong() {
    return whole(1, Long.MAX_VALUE);
  }

  long bytes() {
    return read("a size such as 1000 or 64MiB", config -> config.getBytes(VALUE));
  }

  double fraction() {
    String rule = "a fraction below 1, such as 0.01";
    double fraction = read(rule, config -> config.getDouble(VALUE));
    if (!(fraction >= 0 && fraction < 1)) {
      throw mustBe(rule);
    }
    return fraction;
  }

  Duration time() {
    String rule = "a time with its unit, such as 500ms, 30s, 10m, 2h or 1d";
    String word = word();
    Duration time =
        switch (word) {
          case "0" -> Duration.ZERO;
          case "forever" -> ChronoUnit.FOREVER.getDuration();
          default ->
              word.startsWith("p")
                  ? read(rule, config -> Duration.parse(word))
                  : read(rule, config -> config.getDuration(VALUE));
        };
    // Config would take a bare number for milliseconds, where many mean seconds.
    if (time.isNegative()
        || (!time.isZero() && !Character.isLetter(word.charAt(word.length() - 1)))) {
      throw mustBe(rule);
    }
    return time;
  }

  Duration positiveTime() {
    Duration time = time();
    if (time.isZero()) {
      throw mustBe("longer than zero");
    }
    return time;
  }

  Duration timeOfAtLeast(Duration least) {
    Duration time = time();
    if (time.compareTo(least) < 0) {
      throw mustBe("at least " + least.toSeconds() + " s");
    }
    return time;
  }

  List<Duration> coldAndHot() {
    List<Duration> times = items().stream().map(Setting::positiveTime).toList();
    if (times.size() != 2 || times.get(0).compareTo(times.get(1)) > 0) {
      throw mustBe("a cold time and a longer hot one, such as 1m, 1h");
    }
    return times;
  }

  Jitter jitter() {
    List<Setting> words =
        Splitter.on(SPACE).omitEmptyStrings().splitToStream(text()).map(this::part).toList();
    return switch (words.get(0).word() + "/" + words.size()) {
      case "none/1", "off/1", "false/1" -> Jitter.none();
      case "shorten/2" -> Jitter.shorten(words.get(1).fraction());
      case "spread/2" -> Jitter.spread(words.get(1).fraction());
      case "add/3" -> {
        Duration least = words.get(1).time();
        Duration most = words.get(2).time();
        yield checkedBy(() -> Jitter.add(least, most));
      }
      default -> throw mustBe("like one of: none, shorten 0.1, spread 0.3, add 1m 5m");
    };
  }

  boolean hasBackup() {
    return word().equals("permanent") || flag();
  }

  Class<?> type(ClassLoader loader) {
    try {
      return Class.forName(text(), false, loader);
    } catch (ClassNotFoundException e) {
      throw mustBe("a class on the class path");
    }
  }

  <T> T instance(Class<T> type, ClassLoader loader) {
    try {
      return type.cast(type(loader).getConstructor().newInstance());
    } catch (ReflectiveOperationException | ClassCastException e) {
      String rule = "a public " + type.getSimpleName() + " with a constructor without arguments";
      throw (IllegalArgumentException) mustBe(rule).initCause(e);
    }
  }

  /** Names this setting in what the builders find wrong with it. */
  <T> T checkedBy(Supplier<T> builder) {
    try {
      return builder.get();
    } catch (IllegalArgumentException e) {
      throw (IllegalArgumentException) problem("is invalid: " + e.getMessage()).initCause(e);
    }
  }

  private <T> T read(String rule, Function<Config, T> getter) {
    try {
      return getter.apply(ConfigValueFactory.fromAnyRef(text()).atKey(VALUE));
    } catch (ConfigException | DateTimeParseException e) {
      throw mustBe(rule);
    }
  }

  /** Shows the value, so it is not for settings that may hold a password. */
  IllegalArgumentException mustBe(String rule) {
    return problem("must be " + rule + ", but is " + Messages.quote(value.toString()));
  }

  IllegalArgumentException problem(String what) {
    return new IllegalArgumentException(this + " " + what);
  }

  @Override
  public String toString() {
    return Sources.PREFIX + key + " (" + source + ")";
  }
}
