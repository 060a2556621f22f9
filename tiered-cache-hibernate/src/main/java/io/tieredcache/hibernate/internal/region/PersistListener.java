package io.tieredcache.hibernate.internal.region;

import io.tieredcache.hibernate.internal.transaction.SessionState;
import java.util.List;
import org.hibernate.engine.spi.SessionFactoryImplementor;
import org.hibernate.event.service.spi.EventListenerGroup;
import org.hibernate.event.spi.EventType;
import org.hibernate.event.spi.PersistContext;
import org.hibernate.event.spi.PersistEvent;
import org.hibernate.event.spi.PersistEventListener;

/**
 * Keeps an old entry from failing a {@code persist}. Hibernate looks assigned ids up in the cache,
 * the entity's own and those that it refers to, and takes a hit to mean that the row exists. These
 * lookups are made misses, which leaves the question to the database.
 */
public abstract class PersistListener implements PersistEventListener {
  private final int step;

  private PersistListener(int step) {
    this.step = step;
  }

  public static void watch(SessionFactoryImplementor factory) {
    for (var type : List.of(EventType.PERSIST, EventType.PERSIST_ONFLUSH)) {
      EventListenerGroup<PersistEventListener> listeners =
          factory.getEventEngine().getListenerRegistry().getEventListenerGroup(type);
      // Hibernate refuses two listeners of one class.
      listeners.prependListener(new PersistListener(1) {});
      listeners.appendListener(new PersistListener(-1) {});
    }
  }

  @Override
  public void onPersist(PersistEvent event) {
    SessionState.of(event.getSession()).countPersist(step);
  }

  @Override
  public void onPersist(PersistEvent event, PersistContext context) {
    onPersist(event);
  }
}
