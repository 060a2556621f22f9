package io.tieredcache.hibernate;

import com.google.common.collect.HashMultimap;
import com.google.common.collect.Multimap;
import java.util.List;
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
final class BulkStatements implements AutoFlushEventListener {
  private final Multimap<String, CollectionDataAccess> byTable = HashMultimap.create();

  private BulkStatements() {}

  static void watch(SessionFactoryImplementor factory) {
    BulkStatements listener = new BulkStatements();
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

  /** Queries come here too. Only a statement that writes has queued a clean-up by now. */
  @Override
  public void onAutoFlush(AutoFlushEvent event) {
    EventSource session = event.getSession();
    if (SessionState.of(session).hasOwnTransaction()
        && !session.getActionQueue().hasAfterTransactionActions()) {
      return;
    }
    Set<String> named = event.getQuerySpaces();
    List<CollectionDataAccess> collections =
        (named == null || named.isEmpty() ? byTable.keySet() : named)
            .stream().flatMap(table -> byTable.get(table).stream()).toList();
    if (!collections.isEmpty() && Callers.include("executeUpdate")) {
      collections.forEach(collection -> collection.removeAll(session));
    }
  }
}
