package io.tieredcache.internal.rows;

import io.tieredcache.internal.format.Body;
import java.time.LocalDate;
import java.util.List;
import java.util.Set;
import java.util.UUID;

/**
 * Covers the keys that no column's value spells, in a cache that follows a column and takes keys of
 * any class. Nothing says which row an enum or an application's own id stands for. So such entries
 * bear one tag, which every change of the table invalidates.
 */
public record UntypedKeys(String tag) {
  private static final Set<Class<?>> SPELLED =
      Set.of(String.class, Long.class, Integer.class, UUID.class, LocalDate.class);

  public static UntypedKeys ofCache(String name) {
    return new UntypedKeys("#rows:" + Integer.toHexString(Body.fingerprint(name)));
  }

  public List<String> tagsOf(Object key) {
    return SPELLED.contains(key.getClass()) ? List.of() : List.of(tag);
  }
}
