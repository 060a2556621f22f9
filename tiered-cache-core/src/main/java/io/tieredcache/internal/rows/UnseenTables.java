package io.tieredcache.internal.rows;

import io.tieredcache.TieredCacheManager;
import io.tieredcache.adapter.RowSubscriber;
import io.tieredcache.internal.runtime.Text;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Names the tables that a subscriber follows, and of which the source has shown no sign.
 *
 * <p>An empty table has no topic either, so that alone is only noted. The warning is for a name
 * that is one slip away from a topic's.
 */
final class UnseenTables {
  private static final Logger log = LoggerFactory.getLogger(TieredCacheManager.class);

  /** A connector that starts with the application needs a moment to create its topics. */
  static final int ROUNDS_OF_GRACE = 10;

  private final RowSubscriber subscriber;
  private final List<TableName> followed;
  private final Set<TableName> unseen;
  private final Set<TableName> noted = new HashSet<>();
  private long rounds;

  UnseenTables(RowSubscriber subscriber) {
    this.subscriber = subscriber;
    followed = subscriber.namedTables().stream().map(TableName::of).toList();
    unseen = new HashSet<>(followed);
  }

  /** A table's changes may be routed to a topic of any name. */
  void onChange(String table) {
    if (!unseen.isEmpty()) {
      unseen.removeIf(name -> name.matches(table));
    }
  }

  void onRound(Collection<String> topics) {
    unseen.removeIf(name -> topics.stream().anyMatch(name.inTopics()::matches));
    if (topics.isEmpty() || ++rounds <= ROUNDS_OF_GRACE) {
      return;
    }
    for (TableName name : List.copyOf(unseen)) {
      Optional<String> meant =
          topics.stream().filter(name::isSlipFor).filter(this::isNotFollowed).findFirst();
      if (meant.isPresent()) {
        unseen.remove(name);
        log.warn(
            "The table {} that {} follows has no topic, but there is {}. If the name is misspelt,"
                + " no row change invalidates anything",
            Text.quote(name.text()),
            subscriber.caches(),
            Text.quote(meant.get()));
      } else if (noted.add(name)) {
        log.info(
            "The table {} that {} follows has no topic and no change so far. If it has rows, check"
                + " its name, the topics that are followed, and the connector's tables",
            Text.quote(name.text()),
            subscriber.caches());
      }
    }
  }

  private boolean isNotFollowed(String topic) {
    return followed.stream().noneMatch(name -> name.inTopics().matches(topic));
  }
}
