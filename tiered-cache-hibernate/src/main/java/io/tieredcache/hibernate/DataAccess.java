package io.tieredcache.hibernate;

import com.google.common.base.Suppliers;
import io.tieredcache.hibernate.Fills.Fill;
import java.util.Set;
import java.util.function.Supplier;
import org.hibernate.CacheMode;
import org.hibernate.cache.cfg.spi.DomainDataCachingConfig;
import org.hibernate.cache.spi.DomainDataRegion;
import org.hibernate.cache.spi.access.AccessType;
import org.hibernate.cache.spi.access.CachedDomainDataAccess;
import org.hibernate.cache.spi.access.SoftLock;
import org.hibernate.engine.spi.SharedSessionContractImplementor;
import org.jspecify.annotations.Nullable;

/**
 * The one strategy behind all four access types. Hibernate's calls only report what a session loads
 * and writes; its {@link SessionState} acts on that around the commit.
 */
abstract class DataAccess implements CachedDomainDataAccess {
  final DomainRegion region;
  final String role;

  private final AccessType accessType;
  private final Supplier<String> prefix = Suppliers.memoize(this::keyPrefix);

  DataAccess(DomainRegion region, DomainDataCachingConfig config) {
    this.region = region;
    this.role = config.getNavigableRole().getFullPath();
    this.accessType = config.getAccessType();
  }

  /** Tells this role's keys from others in the region. */
  abstract String keyPrefix();

  /**
   * Hibernate's handle on an entry, which is equal to another if their texts are.
   *
   * @param text null for an id that cannot be a key, and so is never cached
   * @param session the one that made the key, if Hibernate says
   */
  record Key(
      @Nullable String text,
      @Nullable Object id,
      boolean hasTenant,
      @Nullable SharedSessionContractImplementor session) {
    @Override
    public boolean equals(@Nullable Object other) {
      return this == other || (other instanceof Key key && text != null && text.equals(key.text));
    }

    @Override
    public int hashCode() {
      return text == null ? 0 : text.hashCode();
    }
  }

  final Key key(@Nullable Object id, @Nullable Object disassembled, @Nullable String tenant) {
    String text = null;
    try {
      text = region.unit.keys.ofId(prefix.get(), tenant, disassembled);
    } catch (IllegalArgumentException e) {
      region.store().warnOfUncacheable(e);
    }
    return new Key(text, id, tenant != null, null);
  }

  static @Nullable Object idOf(Object key) {
    return ((Key) key).id();
  }

  @Override
  public final DomainDataRegion getRegion() {
    return region;
  }

  @Override
  public final AccessType getAccessType() {
    return accessType;
  }

  /** Hibernate answers a miss by loading the key. */
  @Override
  public @Nullable Object get(SharedSessionContractImplementor session, Object key) {
    Object value = lookUp(session, key);
    String text = ((Key) key).text();
    if (value == null && text != null) {
      SessionState.of(session).missed(region.store(), text);
    }
    return value;
  }

  final @Nullable Object lookUp(SharedSessionContractImplementor session, Object key) {
    Store<Object> store = region.store();
    String text = ((Key) key).text();
    return text != null && SessionState.of(session).mayRead(store) ? store.get(text) : null;
  }

  @Override
  public final boolean contains(Object key) {
    Store<Object> store = region.store();
    String text = ((Key) key).text();
    return text != null
        && (!store.strict || SessionState.catchUp(region.unit))
        && store.get(text) != null;
  }

  @Override
  public boolean putFromLoad(
      SharedSessionContractImplementor session,
      Object key,
      Object value,
      @Nullable Object version) {
    Store<Object> store = region.store();
    SessionState state = SessionState.of(session);
    String text = ((Key) key).text();
    if (text == null) {
      return false;
    }
    if (session.getCacheMode() == CacheMode.REFRESH) {
      // The row may have changed unannounced, and a fill would not reach other nodes' copies.
      return session.isTransactionInProgress()
          ? written(session, key)
          : state.fill(new Fill(store, 1, () -> store.cache.async().invalidate(text)));
    }
    if (!state.mayFill() || state.mayHaveUndoneInserts(store)) {
      return false;
    }
    long fence = state.fenceOf(store, text);
    return store.access.remainingLife(text).isZero()
        && state.fill(new Fill(store, 1, () -> store.access.fill(text, value, fence, Set.of())));
  }

  @Override
  public final boolean putFromLoad(
      SharedSessionContractImplementor session,
      Object key,
      Object value,
      Object version,
      boolean minimalPutOverride) {
    return putFromLoad(session, key, value, version);
  }

  /** Notes a write, and returns false: nothing was put. */
  final boolean written(SharedSessionContractImplementor session, Object key) {
    remove(session, key);
    return false;
  }

  final boolean updated(SharedSessionContractImplementor session, Object key) {
    if (accessType == AccessType.READ_ONLY) {
      throw new UnsupportedOperationException(
          role + " is cached as read-only, so it cannot be updated");
    }
    return written(session, key);
  }

  @Override
  public final @Nullable SoftLock lockItem(
      SharedSessionContractImplementor session, Object key, Object version) {
    remove(session, key);
    return null;
  }

  @Override
  public final void unlockItem(
      SharedSessionContractImplementor session, Object key, @Nullable SoftLock lock) {}

  @Override
  public final void remove(SharedSessionContractImplementor session, Object key) {
    String text = ((Key) key).text();
    if (text != null) {
      SessionState state = SessionState.of(session);
      // Other tenants may hold this row, each under a key of its own.
      boolean shared = state.isRootTenant() || region.unit.mapping().isSharedByTenants(role);
      state.write(region.store(), shared ? null : text);
    }
  }

  @Override
  public void removeAll(SharedSessionContractImplementor session) {
    SessionState.of(session).write(region.store(), null);
  }

  @Override
  public final SoftLock lockRegion() {
    return region.unit.locks.lockRegion(region.store());
  }

  @Override
  public final void unlockRegion(@Nullable SoftLock lock) {
    if (lock instanceof Writes writes) {
      region.unit.locks.unlockRegion(writes);
    }
  }

  /** Hibernate's eviction calls name no tenant, so with tenants they must reach every key. */
  @Override
  public void evict(Object key) {
    String text = ((Key) key).text();
    if (!((Key) key).hasTenant() && region.unit.mapping().hasTenants) {
      evictAll();
    } else if (text != null) {
      region.unit.locks.evict(() -> region.store().cache.invalidate(text));
    }
  }

  @Override
  public final void evictAll() {
    region.clear();
  }
}
