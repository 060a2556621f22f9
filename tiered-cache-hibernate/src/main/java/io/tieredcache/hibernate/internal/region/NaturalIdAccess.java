package io.tieredcache.hibernate.internal.region;

import io.tieredcache.hibernate.internal.transaction.SessionSupport;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.hibernate.cache.MutableCacheKeyBuilder;
import org.hibernate.cache.cfg.spi.DomainDataCachingConfig;
import org.hibernate.cache.spi.access.NaturalIdDataAccess;
import org.hibernate.cache.spi.access.SoftLock;
import org.hibernate.engine.spi.SharedSessionContractImplementor;
import org.hibernate.persister.entity.EntityPersister;
import org.hibernate.type.Type;
import org.jspecify.annotations.Nullable;

/** From one hierarchy's natural ids to its ids, which are kept disassembled: some are mutable. */
final class NaturalIdAccess extends DataAccess implements NaturalIdDataAccess {

  NaturalIdAccess(
      DomainRegion region,
      DomainDataCachingConfig config,
      SessionSupport sessions,
      Supplier<UnitMapping> mapping) {
    super(region, config, sessions, mapping);
  }

  @Override
  String keyPrefix() {
    return mapping.get().stableName(role) + "#natural";
  }

  @Override
  public Object generateCacheKey(
      Object values, EntityPersister persister, SharedSessionContractImplementor session) {
    Columns columns = new Columns();
    persister.getNaturalIdMapping().addToCacheKey(columns, values, session);
    return key(values, columns.build(), session.getTenantIdentifier(), session);
  }

  /** Hibernate evicts as soon as an entity is removed, which is a write like any other. */
  @Override
  public void evict(Object key) {
    SharedSessionContractImplementor session = ((RowKey) key).session();
    if (session != null && session.isTransactionInProgress()) {
      remove(session, key);
    } else {
      super.evict(key);
    }
  }

  @Override
  public @Nullable Object getNaturalIdValues(Object key) {
    return getCacheKeyId(key);
  }

  @Override
  public @Nullable Object get(SharedSessionContractImplementor session, Object key) {
    Object id = super.get(session, key);
    return id == null ? null : idType().assemble((Serializable) id, session, null);
  }

  @Override
  public boolean putFromLoad(
      SharedSessionContractImplementor session, Object key, Object id, @Nullable Object version) {
    Object disassembled = idType().disassemble(id, session.getFactory());
    return disassembled != null && super.putFromLoad(session, key, disassembled, version);
  }

  private Type idType() {
    return mapping.get().entity(role).getIdentifierType();
  }

  /** Locks, because Hibernate evicts a deleted row's natural id only after the commit. */
  @Override
  public boolean insert(SharedSessionContractImplementor session, Object key, Object id) {
    return written(session, (RowKey) key, id);
  }

  @Override
  public boolean afterInsert(SharedSessionContractImplementor session, Object key, Object id) {
    return isAccepted(session, key);
  }

  @Override
  public boolean update(SharedSessionContractImplementor session, Object key, Object id) {
    return written(session, (RowKey) key, id);
  }

  @Override
  public boolean afterUpdate(
      SharedSessionContractImplementor session, Object key, Object id, @Nullable SoftLock lock) {
    return isAccepted(session, key);
  }

  /** Returns false, since nothing is put before the commit. */
  private boolean written(SharedSessionContractImplementor session, RowKey key, Object id) {
    remove(session, key);
    Object disassembled = idType().disassemble(id, session.getFactory());
    if (disassembled != null && session.getCacheMode().isPutEnabled()) {
      offer(session, key, disassembled);
      accept(session, key, sessions.fences.take());
    }
    return false;
  }

  private static final class Columns implements MutableCacheKeyBuilder {
    private static final long serialVersionUID = 1;

    private final List<@Nullable Object> values = new ArrayList<>();

    @Override
    public void addValue(@Nullable Object value) {
      values.add(value);
    }

    @Override
    public void addHashCode(int hashCode) {}

    @Override
    public Serializable build() {
      return values.toArray();
    }
  }
}
