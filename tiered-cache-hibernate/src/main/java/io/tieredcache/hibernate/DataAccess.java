package io.tieredcache.hibernate;

import com.google.common.base.Suppliers;
import io.tieredcache.hibernate.Fills.Fill;
import io.tieredcache.hibernate.Tokens.Token;
import java.util.Objects;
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
   * Hibernate's handle on an entry, which is equal to another of the same row and tenant.
   *
   * @param row null for an id that cannot be a key, and so is never cached
   * @param copy the key of the {@linkplain TenantCopies tenant's copy}, if there is a tenant
   * @param session the one that made the key, if Hibernate says
   */
  record Key(
      @Nullable String row,
      @Nullable String copy,
      @Nullable Object id,
      @Nullable SharedSessionContractImplementor session) {
    @Override
    public boolean equals(@Nullable Object other) {
      return this == other
          || (other instanceof Key key
              && row != null
              && row.equals(key.row)
              && Objects.equals(copy, key.copy));
    }

    @Override
    public int hashCode() {
      return Objects.hashCode(row);
    }
  }

  final Key key(@Nullable Object id, @Nullable Object disassembled, @Nullable String tenant) {
    try {
      String row = region.unit.keys.ofRow(prefix.get(), disassembled);
      return new Key(row, tenant == null ? null : Keys.ofCopy(tenant, row), id, null);
    } catch (IllegalArgumentException e) {
      region.store().warnOfUncacheable(e);
      return new Key(null, null, id, null);
    }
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
    String row = ((Key) key).row();
    if (value == null && row != null) {
      SessionState.of(session).missed(region.store(), row);
    }
    return value;
  }

  final @Nullable Object lookUp(SharedSessionContractImplementor session, Object key) {
    return SessionState.of(session).mayRead(region.store()) ? read((Key) key) : null;
  }

  @Override
  public final boolean contains(Object key) {
    return (!region.store().strict || SessionState.catchUp(region.unit)) && read((Key) key) != null;
  }

  private @Nullable Object read(Key key) {
    String row = key.row();
    String copy = key.copy();
    if (row == null) {
      return null;
    }
    if (copy != null) {
      return region.tenantCopies().get(row, copy);
    }
    Object value = region.store().get(row);
    return value instanceof Token ? null : value; // Other sessions may have a tenant.
  }

  @Override
  public boolean putFromLoad(
      SharedSessionContractImplementor session,
      Object key,
      Object value,
      @Nullable Object version) {
    Store<Object> store = region.store();
    SessionState state = SessionState.of(session);
    String row = ((Key) key).row();
    if (row == null) {
      return false;
    }
    if (session.getCacheMode() == CacheMode.REFRESH) {
      // The row may have changed unannounced, and a fill would not reach other nodes' copies.
      return session.isTransactionInProgress()
          ? written(session, key)
          : state.fill(new Fill(store, 1, () -> store.cache.async().invalidate(row)));
    }
    if (!state.mayFill()) {
      return false;
    }
    long fence = state.fenceOf(store, row);
    String copy = ((Key) key).copy();
    if (copy != null) {
      TenantCopies copies = region.tenantCopies();
      return !copies.isLocal(row, copy)
          && state.fill(new Fill(store, 1, () -> copies.fill(row, copy, value, fence)));
    }
    return store.access.remainingLife(row).isZero()
        && state.fill(new Fill(store, 1, () -> store.access.fill(row, value, fence, Set.of())));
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
    String row = ((Key) key).row();
    if (row != null) {
      SessionState.of(session).write(region.store(), row);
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

  @Override
  public void evict(Object key) {
    String row = ((Key) key).row();
    if (row != null) {
      region.unit.locks.evict(() -> region.store().cache.invalidate(row));
    }
  }

  @Override
  public final void evictAll() {
    region.clear();
  }
}
