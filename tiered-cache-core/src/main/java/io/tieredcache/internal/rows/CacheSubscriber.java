package io.tieredcache.internal.rows;

import io.tieredcache.TieredCache;
import io.tieredcache.adapter.RowSubscriber;
import io.tieredcache.spi.RowChange;
import java.util.List;

/** A cache, with the mappings that its builder was given. */
public record CacheSubscriber<K>(TieredCache<K, ?> cache, List<TableMapping<K>> mappings)
    implements RowSubscriber {

  @Override
  public String description() {
    return cache.name() + '\n' + mappings.stream().map(TableMapping::toString).sorted().toList();
  }

  @Override
  public List<TieredCache<K, ?>> caches() {
    return List.of(cache);
  }

  @Override
  public List<String> namedTables() {
    return mappings.stream().map(TableMapping::table).toList();
  }

  @Override
  public void trace(RowChange change, Outdated outdated) {
    mappings.forEach(mapping -> mapping.trace(change, cache, outdated));
  }
}
