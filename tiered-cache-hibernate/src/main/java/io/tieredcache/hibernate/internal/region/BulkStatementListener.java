package io.tieredcache.hibernate.internal.region;

import com.google.common.collect.HashMultimap;
import com.google.common.collect.Multimap;
import io.tieredcache.hibernate.internal.transaction.SessionState;
import java.util.Set;
import java.util.stream.Stream;
import org.hibernate.cache.spi.access.CollectionDataAccess;
import org.hibernate.engine.spi.SessionFactoryImplementor;
import org.hibernate.event.spi.AutoFlushEvent;
import org.hibernate.event.spi.AutoFlushEventListener;
import org.hibernate.event.spi.EventSource;
import org.hibernate.event.spi.EventType;
import org.hibernate.persister.collection.CollectionPersister;

/**
 * Finds the collections that a bulk or native statement may change. Hibernate reports only those
 * whose elements it writes, but names every statement's tables as it considers a flush.
 */
public final class BulkStatementListener implements AutoFlushEventListener {
  private final Multimap<String, CollectionDataAccess> byTable = HashMultimap.create();

  private BulkStatementListener() {}

  public static void watch(SessionFactoryImplementor factory) {
    BulkStatementListener listener = new BulkStatementListener();
    factory.getMappingMetamodel().forEachCollectionDescriptor(listener::add);
    if (!listener.byTable.isEmpty()) {
      factory
          .getEventEngine()
          .getListenerRegistry()
          .getEventListenerGroup(EventType.AUTO_FLUSH)
          .appendListener(listener);
    }
  }

  private void add(CollectionPersister collection) {
    if (collection.hasCache()) {
      Stream.of(
              collection.getCollectionSpaces(),
              collection.getOwnerEntityPersister().getPropertySpaces())
          .flatMap(Stream::of)
          .forEach(table -> byTable.put(table, collection.getCacheAccessStrategy()));
    }
  }

  /**
   * Queries come here too. One that writes has queued a clean-up by now, and its SQL comes next.
   * Where that cannot be seen, all but HQL queries count as writes.
   */
  @Override
  public void onAutoFlush(AutoFlushEvent event) {
    EventSource session = event.getSession();
    SessionState state = SessionState.of(session);
    if (state.hasOwnTransaction() && !session.getActionQueue().hasAfterTransactionActions()) {
      return;
    }
    Set<String> named = event.getQuerySpaces();
    Runnable endCollections =
        () ->
            (named == null || named.isEmpty() ? byTable.keySet() : named)
                .forEach(table -> byTable.get(table).forEach(each -> each.removeAll(session)));
    if (!state.connections.ifNextStatementWrites(endCollections) && !event.isSkipPreFlush()) {
      endCollections.run();
    }
  }
}
