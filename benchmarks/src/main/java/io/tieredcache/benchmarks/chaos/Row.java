package io.tieredcache.benchmarks.chaos;

import com.google.common.base.Splitter;
import java.util.List;

/**
 * A cached value.
 *
 * @param maker the id in the history of the load or put that made it
 */
record Row(int key, int version, int maker) {

  static Row parse(String text) {
    List<String> parts = Splitter.on(':').splitToList(text);
    return new Row(
        Integer.parseInt(parts.get(0)),
        Integer.parseInt(parts.get(1)),
        Integer.parseInt(parts.get(2)));
  }

  String format() {
    return key + ":" + version + ":" + maker;
  }
}
