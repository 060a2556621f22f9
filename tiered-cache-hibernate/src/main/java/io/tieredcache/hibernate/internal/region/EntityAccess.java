package io.tieredcache.hibernate.internal.region;

import io.tieredcache.hibernate.internal.transaction.SessionSupport;
import java.util.function.Supplier;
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

  EntityAccess(
      DomainRegion region,
      DomainDataCachingConfig config,
      SessionSupport sessions,
      Supplier<UnitMapping> mapping) {
    super(region, config, sessions, mapping);
  }

  @Override
  String keyPrefix() {
    return mapping.get().stableName(role);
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
  public @Nullable Object get(SharedSessionContractImplementor session, Object key) {
    return ReferenceEntries.forHibernate(super.get(session, key));
  }

  /**
   * A load of several ids asks the cache before the session. So does that of a lazy attribute,
   * which needs the hit.
   */
  @Override
  boolean isInSession(SharedSessionContractImplementor session, RowKey key) {
    EntityPersister entity = mapping.get().entity(role);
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
   * Needs no lock, because the absence of a row is never cached. {@link RowWriteListener} does the
   * rest.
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
    mapping.get().collectionsOf(role).forEach(collection -> collection.removeAll(session));
  }
}
