package io.tieredcache.jcache.internal;

import static java.util.Objects.requireNonNull;

import com.google.common.primitives.Primitives;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.tieredcache.CacheBuilder;
import io.tieredcache.StoreException;
import io.tieredcache.TieredCache;
import io.tieredcache.TieredCacheException;
import io.tieredcache.adapter.CacheAccess;
import io.tieredcache.adapter.EntryAccess;
import io.tieredcache.adapter.Messages;
import io.tieredcache.jcache.internal.compat.HibernateRoute;
import io.tieredcache.jcache.internal.entry.AccessRecorder;
import io.tieredcache.jcache.internal.entry.BulkWriter;
import io.tieredcache.jcache.internal.entry.EntryReader;
import io.tieredcache.jcache.internal.entry.EntryWriter;
import io.tieredcache.jcache.internal.entry.EntryWriter.Kind;
import io.tieredcache.jcache.internal.entry.Expiry;
import io.tieredcache.jcache.internal.entry.Origin;
import io.tieredcache.jcache.internal.entry.ProcessorCall;
import io.tieredcache.jcache.internal.entry.WorkingEntry;
import io.tieredcache.jcache.internal.event.EventDispatcher;
import io.tieredcache.jcache.internal.management.Management;
import io.tieredcache.jcache.internal.management.Statistics;
import io.tieredcache.jcache.internal.spec.Specification;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import javax.cache.Cache;
import javax.cache.CacheException;
import javax.cache.configuration.CacheEntryListenerConfiguration;
import javax.cache.configuration.Configuration;
import javax.cache.configuration.MutableConfiguration;
import javax.cache.integration.CompletionListener;
import javax.cache.processor.EntryProcessor;
import javax.cache.processor.EntryProcessorResult;
import org.jspecify.annotations.Nullable;

/** The specification's calls. Each is checked here, and then handed to a reader or a writer. */
final class JCache<K, V> implements Cache<K, V> {
  final Class<K> keyType;
  final Class<V> valueType;
  final Management<K, V> management;

  private final JCacheManager manager;
  private final String name;
  private final UnaryOperator<MutableConfiguration<K, V>> copier;
  private final BackgroundLoader background;
  private final HibernateRoute hibernate;
  private final Origin<K, V> origin;
  private final Expiry expiry;
  private final TieredCache<K, V> tiered;
  private final EntryAccess<K, V> access;
  private final EventDispatcher<K, V> events;
  private final EntryReader<K, V> reader;
  private final EntryWriter<K, V> writer;
  private final BulkWriter<K, V> bulk;
  private final AtomicBoolean closed = new AtomicBoolean();

  JCache(
      JCacheManager manager,
      CacheBuilder<K, V> builder,
      MutableConfiguration<K, V> configuration,
      UnaryOperator<MutableConfiguration<K, V>> copier,
      BackgroundLoader background,
      HibernateRoute hibernate) {
    this.manager = manager;
    this.name = builder.name();
    this.copier = copier;
    this.background = background;
    this.hibernate = hibernate;
    keyType = Primitives.wrap(configuration.getKeyType());
    valueType = Primitives.wrap(configuration.getValueType());
    origin = new Origin<>(configuration);
    expiry = new Expiry(configuration.getExpiryPolicyFactory().create());
    tiered = build(builder);
    access = EntryAccess.of(tiered);
    events = new EventDispatcher<>(this, access, manager.getClassLoader());
    Statistics statistics = new Statistics(() -> tiered.stats().evictions());
    AccessRecorder<K, V> accesses = new AccessRecorder<>(access, expiry);
    reader = new EntryReader<>(tiered, origin, accesses, events, statistics);
    writer =
        new EntryWriter<>(access, origin, expiry, accesses, events, statistics, this::checkEntry);
    bulk = new BulkWriter<>(tiered, origin, writer, statistics);
    management = new Management<>(manager.getURI(), name, configuration, statistics);
    try {
      configuration.getCacheEntryListenerConfigurations().forEach(events::add);
      management.enableManagement(configuration.isManagementEnabled());
      management.enableStatistics(configuration.isStatisticsEnabled());
    } catch (RuntimeException e) {
      close();
      throw e;
    }
  }

  private TieredCache<K, V> build(CacheBuilder<K, V> builder) {
    try {
      expiry.applyTo(builder);
      TieredCache<K, V> built =
          origin.readsThrough ? builder.build(origin::load, origin::loadAll) : builder.build();
      return HibernateRoute.holdsTimestamps(built.name())
          ? CacheAccess.of(built).withoutTransactions()
          : built;
    } catch (RuntimeException e) {
      origin.close();
      expiry.close();
      throw e;
    }
  }

  @Override
  public @Nullable V get(K key) {
    check(key);
    try {
      V value = reader.get(key);
      return value instanceof HibernateRoute.Owned owned
          ? valueType.cast(hibernate.valueOf(owned))
          : value;
    } catch (TieredCacheException e) {
      throw Specification.translate(e);
    } catch (IllegalArgumentException e) {
      hibernate.rethrowUnlessUncached(name, key, null, e);
      return null;
    }
  }

  @Override
  public Map<K, V> getAll(Set<? extends K> keys) {
    checkOpen();
    requireNonNull(keys, "keys"); // The engine refuses a null key before it fetches any.
    return Specification.translating(() -> reader.getAll(keys));
  }

  @Override
  public boolean containsKey(K key) {
    check(key);
    try {
      return Specification.translating(() -> tiered.getIfPresent(key) != null);
    } catch (IllegalArgumentException e) {
      hibernate.rethrowUnlessUncached(name, key, null, e);
      return false;
    }
  }

  @Override
  public void loadAll(
      Set<? extends K> keys, boolean replace, @Nullable CompletionListener listener) {
    checkAll(keys);
    Set<K> wanted = new LinkedHashSet<>(origin.canLoad() ? keys : Set.of());
    Consumer<Set<K>> load = replace ? bulk::reload : reader::loadMissing;
    Executor context = access.context();
    background.submit(
        toString(), () -> context.execute(() -> call(() -> load.accept(wanted))), listener);
  }

  @Override
  public void put(K key, V value) {
    checkEntry(key, value);
    V stored = valueType == Object.class ? valueType.cast(hibernate.toStored(key, value)) : value;
    try {
      call(() -> writer.put(key, stored));
    } catch (IllegalArgumentException e) {
      hibernate.rethrowUnlessUncached(name, key, value, e);
      if (containsKey(key)) {
        remove(key);
      }
    } catch (CacheException e) {
      if (!(e.getCause() instanceof StoreException) || !hibernate.mayBeLost(key, value)) {
        throw e;
      }
      Specification.log.debug("An entry of Hibernate's was not cached", e);
    }
  }

  @Override
  public @Nullable V getAndPut(K key, V value) {
    checkEntry(key, value);
    return writer.change(key, Kind.EXCHANGE, entry -> entry.setValue(value)).original();
  }

  @Override
  public void putAll(Map<? extends K, ? extends V> entries) {
    checkOpen();
    entries.forEach(this::checkEntry);
    call(() -> bulk.putAll(entries));
  }

  @Override
  public boolean putIfAbsent(K key, V value) {
    checkEntry(key, value);
    return changeIf(key, entry -> !entry.exists(), entry -> entry.setValue(value)).isChanged();
  }

  @Override
  @CanIgnoreReturnValue
  public boolean remove(K key) {
    check(key);
    try {
      return writer.remove(key, Kind.BLIND) != null;
    } catch (IllegalArgumentException e) {
      hibernate.rethrowUnlessUncached(name, key, null, e);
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
    return writer.remove(key, Kind.EXCHANGE);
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
    return changeIf(key, WorkingEntry::exists, entry -> entry.setValue(value)).original();
  }

  private boolean changeIfEqual(K key, V expected, Consumer<WorkingEntry<K, V>> change) {
    requireNonNull(expected, "oldValue");
    return changeIf(
            key, entry -> entry.exists() && Objects.deepEquals(expected, entry.getValue()), change)
        .isChanged();
  }

  private WorkingEntry<K, V> changeIf(
      K key, Predicate<WorkingEntry<K, V>> condition, Consumer<WorkingEntry<K, V>> change) {
    return writer.change(
        key,
        Kind.CONDITIONAL,
        entry -> {
          if (condition.test(entry)) {
            change.accept(entry);
          }
        });
  }

  @Override
  public void removeAll(Set<? extends K> keys) {
    checkAll(keys);
    call(() -> bulk.removeAll(keys));
  }

  @Override
  public void removeAll() {
    call(() -> Specification.forEach(reader::pages, page -> bulk.removeAll(page.keySet())));
    clear(); // A walk over Redis reaches neither L1 copies nor running loads.
  }

  @Override
  public void clear() {
    call(tiered::clear);
  }

  /** No transaction can hold this back, since the cache is closed by its commit. */
  void destroy() {
    call(access.withoutTransactions()::clear);
    close();
  }

  @Override
  public <T> @Nullable T invoke(K key, EntryProcessor<K, V, T> processor, Object... arguments) {
    check(key);
    return new ProcessorCall<>(writer, processor, arguments).run(key);
  }

  @Override
  public <T> Map<K, EntryProcessorResult<T>> invokeAll(
      Set<? extends K> keys, EntryProcessor<K, V, T> processor, Object... arguments) {
    checkAll(keys);
    return new ProcessorCall<>(writer, processor, arguments).runAll(keys);
  }

  @Override
  public Iterator<Entry<K, V>> iterator() {
    checkOpen();
    return reader.iterator(this::checkOpen, this::remove);
  }

  private void call(Runnable engineCall) {
    checkOpen();
    try {
      engineCall.run();
    } catch (TieredCacheException e) {
      throw Specification.translate(e);
    }
  }

  @Override
  public void registerCacheEntryListener(CacheEntryListenerConfiguration<K, V> listener) {
    checkOpen();
    management.addListener(listener, () -> events.add(listener));
  }

  @Override
  public void deregisterCacheEntryListener(CacheEntryListenerConfiguration<K, V> listener) {
    checkOpen();
    management.removeListener(listener, () -> events.remove(listener));
  }

  @Override
  public <C extends Configuration<K, V>> C getConfiguration(Class<C> type) {
    return Specification.unwrap(type, management.read(copier));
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
    return Specification.unwrap(type, this, tiered);
  }

  @Override
  public void close() {
    if (!closed.getAndSet(true)) {
      access.close();
      management.close();
      manager.forget(this);
      events.close();
      origin.close();
      expiry.close();
    }
  }

  @Override
  public boolean isClosed() {
    return closed.get();
  }

  private void checkOpen() {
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

  private void checkEntry(K key, V value) {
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
