package io.tieredcache.hibernate.internal.transaction;

import io.tieredcache.adapter.Fence;
import java.util.Collection;
import java.util.IdentityHashMap;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** The tables that a session's queries read, kept from a query's lookup until its result is put. */
public final class QueryTracker {
  /** The only two timestamps that Hibernate is shown. Results bear the later one. */
  public static final long EARLIER = 0;

  public static final long LATER = 1;

  /** Changes with every table. A native query that names no tables depends on it. */
  public static final String ANY_TABLE = "*";

  /** Queries nest, and some never put. */
  private static final int MAX_OPEN = 64;

  private final IdentityHashMap<Object, Lookup> open = new IdentityHashMap<>(4);
  private @Nullable Lookup latest;

  public record Lookup(String key, Set<String> tables, boolean hit, Fence fence) {}

  public void hit(Object query, String key, Collection<String> tables) {
    begin(query, new Lookup(key, new TreeSet<>(tables), true, Fence.NONE));
  }

  public void missed(Object query, String key, Fence fence) {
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
  public boolean noteTable(String table) {
    return latest != null
        && (!latest.tables().add(table) || !latest.hit() || latest.tables().contains(ANY_TABLE));
  }

  public @Nullable Lookup end(Object query) {
    return open.remove(query);
  }

  void clear() {
    open.clear();
    latest = null;
  }
}
