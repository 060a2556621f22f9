package io.tieredcache.hibernate;

import org.hibernate.CacheMode;
import org.hibernate.cache.cfg.spi.DomainDataCachingConfig;
import org.hibernate.cache.spi.access.EntityDataAccess;
import org.hibernate.cache.spi.access.SoftLock;
import org.hibernate.engine.spi.SessionFactoryImplementor;
import org.hibernate.engine.spi.SharedSessionContractImplementor;
import org.hibernate.persister.entity.EntityPersister;
import org.jspecify.annotations.Nullable;

/** The entities of one hierarchy. */
final class EntityAccess extends DataAccess implements EntityDataAccess {

  EntityAccess(DomainRegion region, DomainDataCachingConfig config) {
    super(region, config);
  }

  @Override
  String keyPrefix() {
    return region.unit.mapping().stableName(role);
  }

  @Override
  public Object generateCacheKey(
      Object id,
      EntityPersister persister,
      SessionFactoryImplementor factory,
      @Nullable String tenant) {
    return key(id, Keys.disassemble(id, persister.getIdentifierType(), factory), tenant);
  }

  @Override
  public @Nullable Object getCacheKeyId(Object key) {
    return idOf(key);
  }

  /** Needs no lock, because the absence of a row is never cached. */
  @Override
  public boolean insert(
      SharedSessionContractImplementor session, Object key, Object value, Object version) {
    return false;
  }

  @Override
  public boolean afterInsert(
      SharedSessionContractImplementor session, Object key, Object value, Object version) {
    return session.getCacheMode() != CacheMode.REFRESH && putFromLoad(session, key, value, version);
  }

  @Override
  public boolean update(
      SharedSessionContractImplementor session,
      Object key,
      Object value,
      Object version,
      Object previousVersion) {
    return updated(session, key);
  }

  /** Stores nothing: of two writers, the one that commits last may be the first to get here. */
  @Override
  public boolean afterUpdate(
      SharedSessionContractImplementor session,
      Object key,
      Object value,
      Object version,
      Object previousVersion,
      @Nullable SoftLock lock) {
    return false;
  }

  /** Adds the entity's own collections, for a stateless session whose SQL cannot be watched. */
  @Override
  public void removeAll(SharedSessionContractImplementor session) {
    super.removeAll(session);
    region.unit.mapping().collectionsOf(role).forEach(collection -> collection.removeAll(session));
  }
}
