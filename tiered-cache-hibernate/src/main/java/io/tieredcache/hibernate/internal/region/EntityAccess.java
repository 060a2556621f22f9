package io.tieredcache.hibernate.internal.region;

import org.hibernate.cache.cfg.spi.DomainDataCachingConfig;
import org.hibernate.cache.spi.access.AccessType;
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
    return region.context.mapping().stableName(role);
  }

  @Override
  public Object generateCacheKey(
      Object id,
      EntityPersister persister,
      SessionFactoryImplementor factory,
      @Nullable String tenant) {
    return key(
        id, KeyEncoder.disassemble(id, persister.getIdentifierType(), factory), tenant, null);
  }

  @Override
  public @Nullable Object getCacheKeyId(Object key) {
    return idOf(key);
  }

  @Override
  public @Nullable Object get(SharedSessionContractImplementor session, Object key) {
    return ReferenceEntries.forHibernate(super.get(session, key));
  }

  /** Loading several ids skips the session. Lazy attributes are the other reason to ask. */
  @Override
  boolean isInSession(SharedSessionContractImplementor session, RowKey key) {
    EntityPersister entity = region.context.mapping().entity(role);
    return !entity.hasLazyProperties()
        && session
            .getPersistenceContextInternal()
            .containsEntity(session.generateEntityKey(key.id(), entity));
  }

  @Override
  public boolean putFromLoad(
      SharedSessionContractImplementor session,
      Object key,
      Object value,
      @Nullable Object version) {
    return super.putFromLoad(session, key, ReferenceEntries.forCache(value, session), version);
  }

  /**
   * Needs no lock, because the absence of a row is never cached. {@link RowWriteListener} goes on.
   */
  @Override
  public boolean insert(
      SharedSessionContractImplementor session, Object key, Object value, Object version) {
    offer(session, (RowKey) key, ReferenceEntries.forCache(value, session));
    return false;
  }

  @Override
  public boolean afterInsert(
      SharedSessionContractImplementor session, Object key, Object value, Object version) {
    return isAccepted(session, key);
  }

  @Override
  public boolean update(
      SharedSessionContractImplementor session,
      Object key,
      Object value,
      Object version,
      Object previousVersion) {
    if (getAccessType() == AccessType.READ_ONLY) {
      throw new UnsupportedOperationException(
          role + " is cached as read-only, so it cannot be updated");
    }
    remove(session, key);
    offer(session, (RowKey) key, ReferenceEntries.forCache(value, session));
    return false;
  }

  @Override
  public boolean afterUpdate(
      SharedSessionContractImplementor session,
      Object key,
      Object value,
      Object version,
      Object previousVersion,
      @Nullable SoftLock lock) {
    return isAccepted(session, key);
  }

  /** Adds the entity's own collections, for a stateless session whose SQL cannot be watched. */
  @Override
  public void removeAll(SharedSessionContractImplementor session) {
    super.removeAll(session);
    region
        .context
        .mapping()
        .collectionsOf(role)
        .forEach(collection -> collection.removeAll(session));
  }
}
