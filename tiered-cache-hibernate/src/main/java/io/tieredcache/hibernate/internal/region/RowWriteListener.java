package io.tieredcache.hibernate.internal.region;

import io.tieredcache.adapter.Fence;
import io.tieredcache.hibernate.internal.compat.SessionInternals;
import io.tieredcache.hibernate.internal.transaction.SessionState;
import io.tieredcache.hibernate.internal.transaction.SessionSupport;
import org.hibernate.StatelessSession;
import org.hibernate.engine.spi.SessionFactoryImplementor;
import org.hibernate.engine.spi.SharedSessionContractImplementor;
import org.hibernate.event.service.spi.EventListenerRegistry;
import org.hibernate.event.spi.EventType;
import org.hibernate.event.spi.PostInsertEvent;
import org.hibernate.event.spi.PostInsertEventListener;
import org.hibernate.event.spi.PostUpdateEvent;
import org.hibernate.event.spi.PostUpdateEventListener;
import org.hibernate.persister.collection.CollectionPersister;
import org.hibernate.persister.entity.EntityPersister;
import org.hibernate.type.CollectionType;
import org.hibernate.type.Type;
import org.jspecify.annotations.Nullable;

/**
 * Hears of each inserted and updated entity. Hibernate tells a cache of only some inserts: not of
 * those with an identity column or a formula, nor of a stateless session's. And it shows the cache
 * too little to judge whether the written state is what the database now holds.
 */
public final class RowWriteListener implements PostInsertEventListener, PostUpdateEventListener {
  private final SessionSupport sessions;

  private RowWriteListener(SessionSupport sessions) {
    this.sessions = sessions;
  }

  public static void watch(SessionFactoryImplementor factory, SessionSupport sessions) {
    RowWriteListener listener = new RowWriteListener(sessions);
    EventListenerRegistry registry = factory.getEventEngine().getListenerRegistry();
    registry.getEventListenerGroup(EventType.POST_INSERT).appendListener(listener);
    registry.getEventListenerGroup(EventType.POST_UPDATE).appendListener(listener);
  }

  @Override
  public void onPostInsert(PostInsertEvent event) {
    SharedSessionContractImplementor session = sessionOf(event);
    if (session == null || event.getId() == null) {
      return;
    }
    EntityPersister entity = event.getPersister();
    if (entity.getCacheAccessStrategy() instanceof EntityAccess access) {
      RowKey key = keyOf(access, entity, event.getId(), session);
      access.inserted(session, key);
      boolean exact = WrittenState.isExactAfterInsert(entity, event.getState());
      access.accept(session, key, exact ? sessions.fences.take() : Fence.NONE);
    }
    if (entity.hasCollections()) {
      endOldCollections(event, session);
    }
  }

  /** Before version 7.2, a stateless session's event names no session. */
  private @Nullable SharedSessionContractImplementor sessionOf(PostInsertEvent event) {
    SharedSessionContractImplementor named = SessionInternals.sessionOf(event);
    SessionState last = named == null ? sessions.sessionOfThisThread() : null;
    return last != null && last.session instanceof StatelessSession && last.session.isOpen()
        ? last.session
        : named;
  }

  /** Hibernate reports the collections that a new entity has, but not those that are null. */
  private static void endOldCollections(
      PostInsertEvent event, SharedSessionContractImplementor session) {
    SessionFactoryImplementor factory = session.getFactory();
    for (Type type : event.getPersister().getPropertyTypes()) {
      if (type instanceof CollectionType plural && plural.useLHSPrimaryKey()) {
        CollectionPersister collection =
            factory.getMappingMetamodel().getCollectionDescriptor(plural.getRole());
        if (collection.getCacheAccessStrategy() instanceof CollectionAccess access) {
          Object key =
              access.generateCacheKey(
                  event.getId(), collection, factory, session.getTenantIdentifier());
          access.inserted(session, (RowKey) key);
        }
      }
    }
  }

  @Override
  public void onPostUpdate(PostUpdateEvent event) {
    EntityPersister entity = event.getPersister();
    SharedSessionContractImplementor session = SessionInternals.sessionOf(event);
    if (session == null || !(entity.getCacheAccessStrategy() instanceof EntityAccess access)) {
      return;
    }
    Fence fence =
        switch (WrittenState.afterUpdate(entity, event.getState(), event.getOldState())) {
          case EXACT -> sessions.fences.take();
          case EXACT_IF_LOAD_WAS_CURRENT -> SessionState.of(session).fences.ofSession();
          case UNKNOWN -> Fence.NONE;
        };
    access.accept(session, keyOf(access, entity, event.getId(), session), fence);
  }

  private static RowKey keyOf(
      EntityAccess access,
      EntityPersister entity,
      Object id,
      SharedSessionContractImplementor session) {
    return (RowKey)
        access.generateCacheKey(id, entity, session.getFactory(), session.getTenantIdentifier());
  }

  @Override
  public boolean requiresPostCommitHandling(EntityPersister persister) {
    return false;
  }
}
