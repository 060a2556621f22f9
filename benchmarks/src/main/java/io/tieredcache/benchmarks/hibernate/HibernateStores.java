package io.tieredcache.benchmarks.hibernate;

import static com.google.common.base.Preconditions.checkState;

import io.tieredcache.CacheStats;
import io.tieredcache.TieredCache;
import io.tieredcache.benchmarks.peers.Store;
import io.tieredcache.benchmarks.speed.Shape;
import io.tieredcache.benchmarks.speed.Stores;
import io.tieredcache.benchmarks.speed.Trial;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.ToLongFunction;
import org.hibernate.cfg.Configuration;
import org.jspecify.annotations.Nullable;

/** A second-level cache with an entity class for each region. Each call is a transaction. */
public enum HibernateStores implements Stores {
  /** Tiered Cache's region factory. */
  OURS(Provider.OURS),
  /** Redisson's region factory. */
  REDISSON(Provider.REDISSON);

  private static final int MOST_READS_TO_FILL = 100;

  private final Provider provider;

  HibernateStores(Provider provider) {
    this.provider = provider;
  }

  @Override
  public <K> List<? extends Store<K, String>> open(Trial trial, Shape<K> shape) {
    List<? extends Class<? extends Item>> entities =
        shape.cacheNames().stream().map(region -> Item.entity(shape.keyType(), region)).toList();
    Configuration mapping =
        Bank.mapping(entities)
            .setProperty("tieredcache.defaults.maximum-size", shape.localSize())
            .setProperty("hibernate.jdbc.batch_size", 100);
    Bank bank = Bank.open(trial, provider, mapping);
    AtomicLong l1HitsOfFill = new AtomicLong();
    // A hit assembles a new entity, so what it returns need not show which tier answered.
    trial.closing(
        () ->
            Trial.checkMissedL1(
                count(bank, CacheStats::l1Hits) - l1HitsOfFill.get(),
                count(bank, CacheStats::hits)));
    return entities.stream().map(entity -> new Adapter<K>(bank, entity, l1HitsOfFill)).toList();
  }

  /** Adds a count up over Tiered Cache's regions. It is 0 for a peer. */
  private static long count(Bank bank, ToLongFunction<CacheStats> count) {
    return bank.manager().stream()
        .flatMap(manager -> manager.caches().stream())
        .map(TieredCache::stats)
        .mapToLong(count)
        .sum();
  }

  private record Adapter<K>(Bank bank, Class<? extends Item> entity, AtomicLong l1HitsOfFill)
      implements Store<K, String> {
    /** Any SQL counts as a miss, so no write may run meanwhile. */
    @Override
    public @Nullable String get(K key) {
      long statements = bank.statements();
      String text = bank.factory.fromTransaction(session -> session.find(entity, key).text);
      return bank.statements() == statements ? text : null;
    }

    @Override
    public void put(K key, String value) {
      bank.factory.inTransaction(
          session -> {
            Item item = session.find(entity, key);
            item.text = value;
            item.revision++;
          });
    }

    /** Inserts the rows. A cache may decline an insert, so it is also given a read of each. */
    @Override
    public void putAll(Map<K, String> entries) {
      bank.factory.inTransaction(
          session -> entries.forEach((key, value) -> session.persist(newItem(key, value))));
      for (K key : entries.keySet()) {
        for (int reads = 0; !bank.factory.getCache().containsEntity(entity, key); reads++) {
          checkState(reads < MOST_READS_TO_FILL, "key %s is never cached", key);
          get(key);
        }
      }
      l1HitsOfFill.accumulateAndGet(count(bank, CacheStats::l1Hits), Math::max);
    }

    private Item newItem(K key, String value) {
      try {
        Item item = entity.getDeclaredConstructor().newInstance();
        item.identify(key);
        item.text = value;
        return item;
      } catch (ReflectiveOperationException e) {
        throw new LinkageError("The generated entity has no usable constructor", e);
      }
    }
  }
}
