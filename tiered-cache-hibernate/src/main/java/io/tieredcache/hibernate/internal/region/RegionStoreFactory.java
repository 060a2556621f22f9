package io.tieredcache.hibernate.internal.region;

import io.tieredcache.Backup;
import io.tieredcache.CacheBuilder;
import io.tieredcache.TieredCacheManager;
import io.tieredcache.adapter.CacheAccess;
import io.tieredcache.config.Settings;
import io.tieredcache.hibernate.internal.transaction.RegionStore;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** Builds the caches of one persistence unit's regions, and closes them. */
public final class RegionStoreFactory {
  private static final long MAX_TABLES = 100_000;

  private final TieredCacheManager manager;
  private final Settings settings;
  private final boolean strictReads;
  private final EntryFormat format;
  private final List<RegionStore<?>> opened = new CopyOnWriteArrayList<>();

  public RegionStoreFactory(
      TieredCacheManager manager, Settings settings, boolean strictReads, EntryFormat format) {
    this.manager = manager;
    this.settings = settings;
    this.strictReads = strictReads;
    this.format = format;
  }

  /** Applies the user's settings, and then those that the promise rests on. */
  public <V> RegionStore<V> open(String name, Class<V> type, UnitMapping mapping) {
    CacheBuilder<String, V> builder =
        manager.cache(name, String.class, type).strictReads(strictReads);
    return open(settings.configure(builder).shareValues().codec(mapping.codec(type)));
  }

  /** Opens the cache of the tables' tokens, to which no setting applies. */
  @SuppressWarnings("unchecked") // Every token is of that class.
  public RegionStore<Token> openForTokens(String name) {
    Class<Token> type = (Class<Token>) newToken().getClass();
    return open(manager.cache(name, String.class, type).neverExpire().maximumSize(MAX_TABLES));
  }

  private <V> RegionStore<V> open(CacheBuilder<String, V> builder) {
    // A region follows Hibernate's sessions itself, whatever cache transaction the thread is in.
    RegionStore<V> store =
        new RegionStore<>(
            CacheAccess.of(builder.backup(Backup.off()).build()).withoutTransactions());
    opened.add(store);
    return store;
  }

  public Token newToken() {
    return format.newToken();
  }

  /** Leaves the entries in Redis, for the other nodes. */
  public void close() {
    opened.forEach(store -> store.access.close());
  }
}
