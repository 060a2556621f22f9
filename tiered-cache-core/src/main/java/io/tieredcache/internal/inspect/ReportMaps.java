package io.tieredcache.internal.inspect;

import java.lang.reflect.RecordComponent;
import java.time.Duration;
import java.util.Arrays;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Turns a report into what any JSON library can write. A null is left out, and a time is a number
 * whose name ends in {@code Millis}.
 */
final class ReportMaps {
  private ReportMaps() {}

  static Map<String, Object> of(Record report) {
    Map<String, Object> map = new LinkedHashMap<>();
    for (RecordComponent component : report.getClass().getRecordComponents()) {
      String name = component.getName();
      Object content;
      try {
        content = component.getAccessor().invoke(report);
      } catch (ReflectiveOperationException e) {
        throw new LinkageError("A report has no accessor " + name, e);
      }
      if (content != null && component.getType() == Object.class) {
        putCachedValue(map, content);
      } else if (content instanceof Duration time) {
        map.put(name + "Millis", time.toMillis());
      } else if (content != null) {
        map.put(name, plain(content));
      }
    }
    return map;
  }

  /** A cached value may be of any class, so only its text is safe to write. */
  private static void putCachedValue(Map<String, Object> map, Object value) {
    if (value instanceof byte[] bytes) {
      map.put("valueBase64", Base64.getEncoder().encodeToString(bytes));
    } else {
      String bracketed = Arrays.deepToString(new Object[] {value});
      map.put("value", bracketed.substring(1, bracketed.length() - 1));
    }
  }

  private static Object plain(Object content) {
    if (content instanceof List<?> items) {
      return items.stream().map(ReportMaps::plain).toList();
    } else if (content instanceof Record nested) {
      return of(nested);
    }
    return content instanceof Enum<?> constant ? constant.name() : content;
  }
}
