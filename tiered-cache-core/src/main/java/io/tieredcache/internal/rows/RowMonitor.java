package io.tieredcache.internal.rows;

import io.tieredcache.Health;
import io.tieredcache.ManagerStats.Count;
import io.tieredcache.TieredCacheManager;
import io.tieredcache.internal.runtime.Alarm;
import io.tieredcache.internal.runtime.Text;
import io.tieredcache.spi.RowChange;
import io.tieredcache.spi.RowSource.Entry;
import java.time.InstantSource;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Counts, logs and judges what the follower does. No value of a row passes through here. */
final class RowMonitor {
  private static final Logger log = LoggerFactory.getLogger(TieredCacheManager.class);

  /** Well above the few seconds that a takeover needs. */
  private static final long MAX_LAG_MILLIS = 10_000;

  private final InstantSource wallClock;
  private final Collection<Subscription> subscriptions;
  private final Alarm alarm = new Alarm(Health.Part.ROW_CHANGES, "Following row changes");
  private final Set<String> warnedOf = ConcurrentHashMap.newKeySet();
  private final LongAdder changes = new LongAdder();
  private final LongAdder delayMillis = new LongAdder();
  private final LongAdder unreadable = new LongAdder();
  private final LongAdder clears = new LongAdder();
  private volatile @Nullable String obstacle;

  RowMonitor(InstantSource wallClock, Collection<Subscription> subscriptions) {
    this.wallClock = wallClock;
    this.subscriptions = subscriptions;
  }

  void onApplied(List<Entry> entries) {
    long now = wallClock.millis();
    for (Entry entry : entries) {
      List<RowChange> ofEntry = entry.changes();
      if (ofEntry == null) {
        unreadable.increment();
        continue;
      }
      for (RowChange change : ofEntry) {
        changes.increment();
        delayMillis.add(change.committedAt() == 0 ? 0 : Math.max(0, now - change.committedAt()));
      }
    }
  }

  void onUntraceable(String cache, String mapping, RowChange change) {
    clears.increment();
    if (warnedOf.add(cache + '\n' + mapping)) {
      log.warn(
          "Cache {} is cleared whenever \"{}\" cannot be traced, as now from old {} and new {}."
              + " If an old value is missing, see the setting debezium-whole-rows",
          Text.quote(cache),
          mapping,
          change.before(),
          change.after());
    }
  }

  void onSkipped(Subscription subscription) {
    Object caches = subscription.subscriber.caches();
    if (subscription.progress() == null) {
      log.info("Clearing {}, whose rows have not been followed so far", caches);
    } else {
      log.warn(
          "Clearing {}, because the row changes since its offsets are gone or too many", caches);
    }
  }

  /** Notes what keeps this node from working, or with null that nothing does. */
  void setObstacle(@Nullable String what) {
    obstacle = what;
    updateAlarm();
  }

  /** Returns how far the slowest subscription is behind, whichever node works for it. */
  private long lagMillis() {
    long now = wallClock.millis();
    long lag = 0;
    for (Subscription subscription : subscriptions) {
      Progress progress = subscription.progress();
      lag = Math.max(lag, progress == null ? 0 : now - progress.currentAt());
    }
    return lag;
  }

  private synchronized void updateAlarm() {
    String what = obstacle;
    long lag = lagMillis();
    if (what != null) {
      alarm.raise(what);
    } else if (lag > MAX_LAG_MILLIS) {
      alarm.raise("is " + lag / 1_000 + " s behind");
    } else if (subscriptions.stream().anyMatch(each -> each.progress() == null)) {
      alarm.raiseQuietly("has not started yet");
    } else {
      alarm.clear();
    }
  }

  void report(List<Health.Problem> problems) {
    updateAlarm();
    alarm.report(problems);
  }

  Map<Count, Long> counts() {
    return Map.of(
        Count.ROW_CHANGES, changes.sum(),
        Count.TOTAL_ROW_DELAY_MILLIS, delayMillis.sum(),
        Count.ROW_LAG_MILLIS, lagMillis(),
        Count.UNREADABLE_ROW_EVENTS, unreadable.sum(),
        Count.UNTRACEABLE_ROW_CLEARS, clears.sum());
  }
}
