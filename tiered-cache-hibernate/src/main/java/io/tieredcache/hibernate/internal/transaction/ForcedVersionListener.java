package io.tieredcache.hibernate.internal.transaction;

import static org.hibernate.LockMode.PESSIMISTIC_FORCE_INCREMENT;

import org.hibernate.Hibernate;
import org.hibernate.cache.spi.access.EntityDataAccess;
import org.hibernate.engine.spi.EntityEntry;
import org.hibernate.engine.spi.SessionFactoryImplementor;
import org.hibernate.engine.spi.SharedSessionContractImplementor;
import org.hibernate.event.service.spi.EventListenerRegistry;
import org.hibernate.event.spi.EventType;
import org.hibernate.event.spi.LoadEvent;
import org.hibernate.event.spi.LoadEventListener;
import org.hibernate.event.spi.LockEvent;
import org.hibernate.event.spi.LockEventListener;
import org.hibernate.event.spi.PostLoadEvent;
import org.hibernate.event.spi.PostLoadEventListener;
import org.hibernate.persister.entity.EntityPersister;
import org.jspecify.annotations.Nullable;

/**
 * Counts a version that a lock mode has raised as a write. Hibernate never tells the query cache of
 * one, and 6.6 does not tell the entity's region either.
 *
 * <p>An optimistic lock raises it just before the commit. A pessimistic one does so at once, and
 * its entity may have left the session by the commit.
 */
public final class ForcedVersionListener
    implements PostLoadEventListener, LoadEventListener, LockEventListener {
  private ForcedVersionListener() {}

  public static void watch(SessionFactoryImplementor factory) {
    ForcedVersionListener listener = new ForcedVersionListener();
    EventListenerRegistry registry = factory.getEventEngine().getListenerRegistry();
    registry.getEventListenerGroup(EventType.POST_LOAD).appendListener(listener);
    registry.getEventListenerGroup(EventType.LOAD).appendListener(listener);
    registry.getEventListenerGroup(EventType.LOCK).appendListener(listener);
  }

  @Override
  public void onPostLoad(PostLoadEvent event) {
    if (event.getPersister().isVersioned()) {
      noteEntity(event.getSession(), event.getEntity());
    }
  }

  @Override
  public void onLoad(LoadEvent event, LoadType type) {
    if (event.getLockMode() == PESSIMISTIC_FORCE_INCREMENT && event.getResult() != null) {
      noteEntity(event.getSession(), event.getResult());
    }
  }

  @Override
  public void onLock(LockEvent event) {
    if (event.getLockMode() == PESSIMISTIC_FORCE_INCREMENT) {
      noteEntity(event.getSession(), event.getObject());
    }
  }

  static void beforeCommit(SharedSessionContractImplementor session) {
    for (var each : session.getPersistenceContextInternal().reentrantSafeEntityEntries()) {
      note(session, each.getValue());
    }
  }

  private static void noteEntity(SharedSessionContractImplementor session, Object entity) {
    note(session, session.getPersistenceContextInternal().getEntry(Hibernate.unproxy(entity)));
  }

  private static void note(SharedSessionContractImplementor session, @Nullable EntityEntry entry) {
    // Both kinds of lock leave this mode once they have raised the version.
    if (entry == null || entry.getLockMode() != PESSIMISTIC_FORCE_INCREMENT) {
      return;
    }
    EntityPersister entity = entry.getPersister();
    SessionFactoryImplementor factory = session.getFactory();
    if (entity.canWriteToCache()) {
      EntityDataAccess access = entity.getCacheAccessStrategy();
      access.remove(
          session,
          access.generateCacheKey(entry.getId(), entity, factory, session.getTenantIdentifier()));
    }
    factory.getCache().getTimestampsCache().preInvalidate(entity.getPropertySpaces(), session);
  }
}
