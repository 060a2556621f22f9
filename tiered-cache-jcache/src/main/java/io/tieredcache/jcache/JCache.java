package io.tieredcache.jcache;

import static java.util.Objects.requireNonNull;

import com.google.common.primitives.Primitives;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.tieredcache.CacheBuilder;
import io.tieredcache.StoreException;
import io.tieredcache.TieredCache;
import io.tieredcache.TieredCacheException;
import io.tieredcache.adapter.EntryAccess;
import io.tieredcache.adapter.Messages;
import io.tieredcache.jcache.Mutation.Kind;
import io.tieredcache.jcache.WorkingEntry.Effect;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import javax.cache.Cache;
import javax.cache.CacheException;
import javax.cache.configuration.CacheEntryListenerConfiguration;
import javax.cache.configuration.Configuration;
import javax.cache.integration.CompletionListener;
import javax.cache.processor.EntryProcessor;
import javax.cache.processor.EntryProcessorResult;
import org.jspecify.annotations.Nullable;

/**
 * The specification's calls, each checked and then stated in the engine's terms. A call that need
 * not know the old value is the engine's plain one; any other is a {@link Mutation}.
 */
final class JCache<K, V> implements Cache<K, V> {
  final Class<K> keyType;
  final Class<V> valueType;
  final boolean strictReads;
  final Backend<K, V> backend;
  final Expiry expiry;
  final Events<K, V> events;
  final TieredCache<K, V> tiered;
  final EntryAccess<K, V> access;
  final Accesses<K, V> accesses;
  final Statistics statistics;
  final Management<K, V> management;

  private final JCacheManager manager;
  private final String name;
  private final Reads<K, V> reads = new Reads<>(this);
  private final Batches<K, V> batches = new Batches<>(this);
  private final AtomicBoolean closed = new AtomicBoolean();

  /**
   * {@link #tiered} while the cache is open and a read is just the engine's, else null. So a hit
   * costs one plain load more than the engine's. Only a read that races with a change of this field
   * can see the old value, and it may then count as having come first.
   */
  private @Nullable TieredCache<K, V> plainReads;

  JCache(JCacheManager manager, String name, TieredConfiguration<K, V> configuration) {
    this.manager = manager;
    this.name = name;
    keyType = Primitives.wrap(configuration.getKeyType());
    valueType = Primitives.wrap(configuration.getValueType());
    strictReads = configuration.hasStrictReads(name, manager.settings);
    backend = new Backend<>(configuration);
    expiry = new Expiry(configuration.getExpiryPolicyFactory().create());
    events = new Events<>(this, toString());
    try {
      configuration.getCacheEntryListenerConfigurations().forEach(events::add);
      tiered = build(configuration);
    } catch (RuntimeException e) {
      closeUserParts();
      throw e;
    }
    access = EntryAccess.of(tiered);
    events.listenIfHeard();
    accesses = new Accesses<>(access, expiry);
    statistics = new Statistics(() -> tiered.stats().evictions());
    management = new Management<>(this, configuration);
    management.start();
  }

  private TieredCache<K, V> build(TieredConfiguration<K, V> configuration) {
    CacheBuilder<K, V> builder = manager.newBuilder(name, keyType, valueType);
    configuration.applyTo(builder, manager.settings);
    expiry.applyTo(builder);
    return backend.readsThrough ? builder.build(backend::load, backend::loadAll) : builder.build();
  }

  @Override
  public @Nullable V get(K key) {
    TieredCache<K, V> plain = plainReads;
    try {
      if (plain != null) {
        return unlessForeign(plain.get(requireNonNull(key, "key")));
      }
      check(key);
      return unlessForeign(reads.get(key));
    } catch (TieredCacheException e) {
      throw Calls.translate(e);
    } catch (IllegalArgumentException e) {
      rethrowUnlessUncached(key, null, e);
      return null;
    }
  }

  private @Nullable V unlessForeign(@Nullable V value) {
    return value instanceof HibernateEntries.Owned owned
        ? valueType.cast(HibernateEntries.valueOf(owned, manager.hibernate()))
        : value;
  }

  private void rethrowUnlessUncached(K key, @Nullable V value, IllegalArgumentException refusal) {
    HibernateEntries hibernate = manager.hibernate();
    if (hibernate == null || !hibernate.goesUncached(name, key, value, refusal)) {
      throw refusal;
    }
  }

  @Override
  public Map<K, V> getAll(Set<? extends K> keys) {
    checkOpen();
    requireNonNull(keys, "keys"); // The engine refuses a null key before it fetches any.
    return Calls.translating(() -> plainReads != null ? tiered.getAll(keys) : reads.getAll(keys));
  }

  @Override
  public boolean containsKey(K key) {
    check(key);
    try {
      return Calls.translating(() -> reads.contains(key));
    } catch (IllegalArgumentException e) {
      rethrowUnlessUncached(key, null, e);
      return false;
    }
  }

  @Override
  public void loadAll(
      Set<? extends K> keys, boolean replace, @Nullable CompletionListener listener) {
    checkAll(keys);
    Set<K> wanted = new LinkedHashSet<>(backend.canLoad() ? keys : Set.of());
    Consumer<Set<K>> load = replace ? batches::reload : reads::loadMissing;
    Executor context = access.context();
    manager.preloads.submit(
        toString(), () -> context.execute(() -> call(() -> load.accept(wanted))), listener);
  }

  boolean putsArePlain() {
    return expiry.ignoresOldValue && !backend.writesThrough() && !events.isHeard();
  }

  @Override
  public void put(K key, V value) {
    checkEntry(key, value);
    HibernateEntries hibernate = manager.hibernate();
    if (hibernate == null || valueType != Object.class) {
      store(key, value);
      return;
    }
    try {
      store(key, valueType.cast(hibernate.toStored(key, value)));
    } catch (IllegalArgumentException e) {
      rethrowUnlessUncached(key, value, e);
      if (containsKey(key)) {
        remove(key);
      }
    } catch (CacheException e) {
      if (!(e.getCause() instanceof StoreException) || !hibernate.mayBeLost(key, value, e)) {
        throw e;
      }
    }
  }

  private void store(K key, V value) {
    if (putsArePlain()) {
      long start = statistics.start();
      call(() -> tiered.put(key, value));
      statistics.countPuts(1, start);
    } else {
      mutate(key, Kind.BLIND, entry -> entry.setValue(value));
    }
  }

  @Override
  public @Nullable V getAndPut(K key, V value) {
    checkEntry(key, value);
    return mutate(key, Kind.EXCHANGE, entry -> entry.setValue(value)).original();
  }

  @Override
  public void putAll(Map<? extends K, ? extends V> entries) {
    checkOpen();
    entries.forEach(this::checkEntry);
    call(() -> batches.putAll(entries));
  }

  @Override
  public boolean putIfAbsent(K key, V value) {
    checkEntry(key, value);
    Consumer<WorkingEntry<K, V>> create =
        entry -> {
          if (!entry.exists()) {
            entry.setValue(value);
          }
        };
    return mutate(key, Kind.CONDITIONAL, create).original() == null;
  }

  @Override
  @CanIgnoreReturnValue
  public boolean remove(K key) {
    check(key);
    try {
      return mutate(key, Kind.BLIND, WorkingEntry::remove).original() != null;
    } catch (IllegalArgumentException e) {
      rethrowUnlessUncached(key, null, e);
      return false;
    }
  }

  @Override
  public boolean remove(K key, V expected) {
    check(key);
    return changeIfEqual(key, expected, WorkingEntry::remove);
  }

  @Override
  public @Nullable V getAndRemove(K key) {
    check(key);
    return mutate(key, Kind.EXCHANGE, WorkingEntry::remove).original();
  }

  @Override
  public boolean replace(K key, V expected, V value) {
    checkEntry(key, value);
    return changeIfEqual(key, expected, entry -> entry.setValue(value));
  }

  @Override
  public boolean replace(K key, V value) {
    return getAndReplace(key, value) != null;
  }

  @Override
  public @Nullable V getAndReplace(K key, V value) {
    checkEntry(key, value);
    Consumer<WorkingEntry<K, V>> replace =
        entry -> {
          if (entry.exists()) {
            entry.setValue(value);
          }
        };
    return mutate(key, Kind.CONDITIONAL, replace).original();
  }

  private boolean changeIfEqual(K key, V expected, Consumer<WorkingEntry<K, V>> change) {
    requireNonNull(expected, "oldValue");
    Consumer<WorkingEntry<K, V>> compare =
        entry -> {
          if (entry.exists() && Objects.deepEquals(expected, entry.getValue())) {
            change.accept(entry);
          }
        };
    Effect effect = mutate(key, Kind.CONDITIONAL, compare).effect();
    return effect == Effect.SET || effect == Effect.REMOVE;
  }

  @Override
  public void removeAll(Set<? extends K> keys) {
    checkAll(keys);
    call(() -> batches.removeAll(keys));
  }

  @Override
  public void removeAll() {
    call(batches::removeAll);
  }

  @Override
  public void clear() {
    call(tiered::clear);
  }

  @Override
  public <T> @Nullable T invoke(K key, EntryProcessor<K, V, T> processor, Object... arguments) {
    check(key);
    return new Processing<>(this, processor, arguments).run(key);
  }

  @Override
  public <T> Map<K, EntryProcessorResult<T>> invokeAll(
      Set<? extends K> keys, EntryProcessor<K, V, T> processor, Object... arguments) {
    checkAll(keys);
    return new Processing<>(this, processor, arguments).runAll(keys);
  }

  @Override
  public Iterator<Entry<K, V>> iterator() {
    call(reads::catchUp);
    return new EntryIterator<>(this, batches.pages());
  }

  @CanIgnoreReturnValue
  private WorkingEntry<K, V> mutate(K key, Kind kind, Consumer<WorkingEntry<K, V>> steps) {
    return new Mutation<>(this, key, kind, steps).run();
  }

  private void call(Runnable engineCall) {
    checkOpen();
    try {
      engineCall.run();
    } catch (TieredCacheException e) {
      throw Calls.translate(e);
    }
  }

  @Override
  public void registerCacheEntryListener(CacheEntryListenerConfiguration<K, V> listener) {
    checkOpen();
    management.addListener(listener);
  }

  @Override
  public void deregisterCacheEntryListener(CacheEntryListenerConfiguration<K, V> listener) {
    checkOpen();
    management.removeListener(listener);
  }

  /** Called under the management's lock, after anything that the choice depends on has changed. */
  void chooseReadPath() {
    plainReads = reads.arePlain() && !isClosed() ? tiered : null;
  }

  @Override
  public <C extends Configuration<K, V>> C getConfiguration(Class<C> type) {
    return Calls.unwrap(type, management.snapshot());
  }

  @Override
  public String getName() {
    return name;
  }

  @Override
  public JCacheManager getCacheManager() {
    return manager;
  }

  @Override
  public <T> T unwrap(Class<T> type) {
    return Calls.unwrap(type, this, tiered);
  }

  @Override
  public void close() {
    if (!closed.getAndSet(true)) {
      access.close();
      management.close();
      manager.forget(this);
      closeUserParts();
    }
  }

  private void closeUserParts() {
    events.close();
    backend.close();
    expiry.close();
  }

  @Override
  public boolean isClosed() {
    return closed.get();
  }

  void checkOpen() {
    if (isClosed()) {
      throw new IllegalStateException("The " + this + " is closed");
    }
  }

  private void check(K key) {
    checkOpen();
    requireNonNull(key, "key");
  }

  private void checkAll(Set<? extends K> keys) {
    checkOpen();
    requireNonNull(keys, "keys").forEach(key -> requireNonNull(key, "key"));
  }

  void checkEntry(K key, V value) {
    check(key);
    requireNonNull(value, "value");
    if (!keyType.isInstance(key) || !valueType.isInstance(value)) {
      throw wrongTypes(key.getClass(), value.getClass());
    }
  }

  ClassCastException wrongTypes(Class<?> keys, Class<?> values) {
    return new ClassCastException(
        "The %s maps %s to %s, not %s to %s".formatted(this, keyType, valueType, keys, values));
  }

  @Override
  public String toString() {
    return "cache " + Messages.quote(name);
  }
}
