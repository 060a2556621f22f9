package io.tieredcache.benchmarks.chaos;

import com.google.common.base.Splitter;
import java.util.Random;

/**
 * A cached value. As text it is followed by filler, which shows if the value was cut or mixed up.
 *
 * @param maker the id in the history of the load or change that made it
 */
record Row(int key, int version, int maker) {
  /** On both sides of the sizes at which a value travels to Redis in another way. */
  private static final int[] FILLER_LENGTHS = {0, 0, 2_000, 2_000, 40_000, 100_000};

  private static final int LONGEST = 100_000;
  private static final int FILLER_STARTS = 1_000;

  /** Random, so that compression does not make a large value small. */
  private static final String FILLER =
      new Random(1)
          .ints(LONGEST + FILLER_STARTS, 'A', 'z')
          .collect(StringBuilder::new, StringBuilder::appendCodePoint, StringBuilder::append)
          .toString();

  /** Throws {@link IllegalArgumentException} unless the text is what some row was formatted as. */
  static Row parse(String text) {
    int fillerAt = text.indexOf('|') + 1;
    int[] fields =
        Splitter.on(':')
            .splitToStream(text.substring(0, Math.max(0, fillerAt - 1)))
            .mapToInt(Integer::parseInt)
            .toArray();
    if (fields.length != 4
        || text.length() != fillerAt + fields[3]
        || !text.regionMatches(fillerAt, FILLER, fields[2] % FILLER_STARTS, fields[3])) {
      throw new IllegalArgumentException("A value of " + text.length() + " characters is damaged");
    }
    return new Row(fields[0], fields[1], fields[2]);
  }

  /** One key in 32 has values of all sizes. The others' are small. */
  String format() {
    return format(key % 32 == 7 ? FILLER_LENGTHS[maker % FILLER_LENGTHS.length] : 0);
  }

  String formatLarge() {
    return format(LONGEST);
  }

  private String format(int length) {
    int start = maker % FILLER_STARTS;
    String fields = key + ":" + version + ":" + maker + ":" + length;
    return fields + "|" + FILLER.substring(start, start + length);
  }
}
