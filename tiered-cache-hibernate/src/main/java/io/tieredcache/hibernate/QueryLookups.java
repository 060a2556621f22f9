package io.tieredcache.hibernate;

import java.util.Collection;
import java.util.IdentityHashMap;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** The tables that a session's queries read, kept from a query's lookup until its result is put. */
final class QueryLookups {
  /** Queries nest, and some never put. */
  private static final int MAX_OPEN = 64;

  private final IdentityHashMap<Object, Lookup> open = new IdentityHashMap<>(4);
  private @Nullable Lookup latest;

  record Lookup(String key, Set<String> tables, boolean hit, long fence) {}

  void hit(Object query, String key, Collection<String> tables) {
    begin(query, new Lookup(key, new TreeSet<>(tables), true, Fences.NONE));
  }

  void missed(Object query, String key, long fence) {
    begin(query, new Lookup(key, new TreeSet<>(), false, fence));
  }

  private void begin(Object query, Lookup lookup) {
    if (open.size() == MAX_OPEN) {
      open.clear();
    }
    latest = lookup;
    open.put(query, lookup);
  }

  /** Returns false if a hit was not checked against this table. */
  boolean noteTable(String table) {
    return latest != null
        && (!latest.tables().add(table)
            || !latest.hit()
            || latest.tables().contains(TableRegion.ANY_TABLE));
  }

  @Nullable Lookup end(Object query) {
    return open.remove(query);
  }
}
