package io.tieredcache.hibernate.internal.region;

import com.google.common.base.Suppliers;
import io.tieredcache.adapter.Fence;
import io.tieredcache.hibernate.internal.transaction.LoadBuffer.Fill;
import io.tieredcache.hibernate.internal.transaction.RegionStore;
import io.tieredcache.hibernate.internal.transaction.RouteResolver;
import io.tieredcache.hibernate.internal.transaction.SessionState;
import io.tieredcache.hibernate.internal.transaction.SessionSupport;
import io.tieredcache.hibernate.internal.transaction.WriteBuffer;
import io.tieredcache.hibernate.internal.transaction.WriteBuffer.Row;
import io.tieredcache.hibernate.internal.transaction.WriteSet;
import java.util.Set;
import java.util.function.Supplier;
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
  final SessionSupport sessions;
  final Supplier<UnitMapping> mapping;
  final String role;

  private final AccessType accessType;
  private final Supplier<String> prefix = Suppliers.memoize(this::keyPrefix);

  DataAccess(
      DomainRegion region,
      DomainDataCachingConfig config,
      SessionSupport sessions,
      Supplier<UnitMapping> mapping) {
    this.region = region;
    this.sessions = sessions;
    this.mapping = mapping;
    this.role = config.getNavigableRole().getFullPath();
    this.accessType = config.getAccessType();
  }

  /** Tells this role's keys from others in the region. */
  abstract String keyPrefix();

  final RowKey key(
      @Nullable Object id,
      @Nullable Object disassembled,
      @Nullable String tenant,
      @Nullable SharedSessionContractImplementor session) {
    String text = null;
    try {
      text = mapping.get().keys.ofRow(prefix.get(), disassembled);
    } catch (IllegalArgumentException e) {
      region.store().warnOfUncacheable(e);
    }
    return new RowKey(prefix.get(), text, tenant, id, session);
  }

  /** Serves entities and collections, whose interfaces each declare it. */
  public final @Nullable Object getCacheKeyId(Object key) {
    return ((RowKey) key).id();
  }

  @Override
  public final DomainDataRegion getRegion() {
    return region;
  }

  @Override
  public final AccessType getAccessType() {
    return accessType;
  }

  @Override
  public @Nullable Object get(SharedSessionContractImplementor session, Object key) {
    RegionStore<Object> store = region.store();
    SessionState state = SessionState.of(session);
    RowKey row = (RowKey) key;
    String slot = state.isPersisting() ? null : slotOf(row, state.route.name());
    if (slot == null) {
      return null;
    }
    Object own = state.loadedItself(store, slot);
    if (own == null && accessType == AccessType.TRANSACTIONAL) {
      own = state.wroteItself(store, row.keysToChange(), slot);
    }
    if (own != null) {
      return isInSession(session, row) ? null : own;
    }
    Object value = state.mayRead(store) ? region.entries().get(row, slot) : null;
    return value != null && state.fences.isNewerThanSnapshot(store, row::keysToTrust)
        ? null
        : value;
  }

  /** Returns whether the session has the data already, which a hit would overwrite. */
  boolean isInSession(SharedSessionContractImplementor session, RowKey key) {
    return false;
  }

  /** Hibernate names no session, so this includes what the thread's transaction has loaded. */
  @Override
  public final boolean contains(Object key) {
    String slot = slotOf((RowKey) key, RouteResolver.ONLY_DATABASE);
    if (slot == null) {
      return false;
    }
    SessionState state = sessions.sessionOfThisThread();
    return (state != null && state.loadedItself(region.store(), slot) != null)
        || ((!region.store().strict || sessions.catchUp())
            && region.entries().get((RowKey) key, slot) != null);
  }

  /** Returns the cache key of the entry for this tenant and database, or null if it has none. */
  private static @Nullable String slotOf(RowKey key, @Nullable String route) {
    if (!key.isCacheable() || route == null) {
      return null;
    }
    String tenant = key.tenant();
    if (!route.equals(RouteResolver.ONLY_DATABASE)) {
      return KeyEncoder.ofCopy(tenant == null ? route : route + tenant, key.row());
    }
    return tenant == null ? key.row() : KeyEncoder.ofCopy(tenant, key.row());
  }

  @Override
  public boolean putFromLoad(
      SharedSessionContractImplementor session,
      Object key,
      Object value,
      @Nullable Object version) {
    RegionStore<Object> store = region.store();
    SessionState state = SessionState.of(session);
    RowKey row = (RowKey) key;
    if (!row.isCacheable()) {
      return false;
    }
    if (state.isRefreshing()) {
      Fence fence = state.fences.ofLoadedRow(store, row.keysToTrust());
      return state.refreshed(store, row.keysToChange(), rowToCache(state, row, value), fence);
    }
    String slot = state.mayFill() ? slotOf(row, state.route.name()) : null;
    if (slot == null || region.entries().isLocal(row, slot)) {
      return false;
    }
    Fence fence = state.fences.ofLoadedRow(store, row.keysToTrust());
    Fill fill = new Fill(store, slot, () -> region.entries().fill(row, slot, value, fence));
    return state.loaded(fill, value, 1, store, row.keysToTrust());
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

  private @Nullable Row rowToCache(SessionState state, RowKey key, Object value) {
    String slot = state.mayFill() ? slotOf(key, state.route.name()) : null;
    return slot == null
        ? null
        : new Row(
            slot,
            value,
            key.keysToTrust(),
            fence -> region.entries().fill(key, slot, value, fence));
  }

  /** Notes the value that the session is writing. See {@link WriteBuffer#offer}. */
  final void offer(SharedSessionContractImplementor session, RowKey key, Object value) {
    SessionState state = SessionState.of(session);
    Row row = key.isCacheable() ? rowToCache(state, key, value) : null;
    WriteBuffer rows = state.writtenRows(region.store());
    if (row != null && rows != null) {
      rows.offer(key.keysToChange(), row);
    }
  }

  /** See {@link WriteBuffer#accept}. */
  final void accept(SharedSessionContractImplementor session, RowKey key, Fence fence) {
    WriteBuffer rows = SessionState.of(session).writtenRows(region.store());
    if (rows != null && key.isCacheable()) {
      rows.accept(key.keysToChange(), fence);
    }
  }

  /** Returns whether the written value is about to be cached, for Hibernate's statistics. */
  final boolean isAccepted(SharedSessionContractImplementor session, Object key) {
    RowKey row = (RowKey) key;
    WriteBuffer rows = SessionState.of(session).writtenRows(region.store());
    return rows != null && row.isCacheable() && rows.isAccepted(row.keysToChange());
  }

  /** Ends any entry that an earlier row with this id has left, such as a truncated table's. */
  final void inserted(SharedSessionContractImplementor session, RowKey key) {
    if (key.isCacheable()) {
      SessionState.of(session).outdated(region.store(), key.keysToChange());
    }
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
    RowKey row = (RowKey) key;
    if (row.isCacheable()) {
      SessionState.of(session).write(region.store(), row.keysToChange());
    }
  }

  @Override
  public void removeAll(SharedSessionContractImplementor session) {
    SessionState.of(session).writeAll(region.store());
  }

  @Override
  public final SoftLock lockRegion() {
    return sessions.locks.lockRegion(region.store());
  }

  @Override
  public final void unlockRegion(@Nullable SoftLock lock) {
    if (lock instanceof WriteSet writes) {
      sessions.locks.unlockRegion(writes);
    }
  }

  @Override
  public void evict(Object key) {
    RowKey row = (RowKey) key;
    if (row.isCacheable()) {
      sessions.locks.evict(
          () -> region.store().cache.invalidateAll(Set.copyOf(row.keysToChange())));
    }
  }

  @Override
  public final void evictAll() {
    region.clear();
  }
}
