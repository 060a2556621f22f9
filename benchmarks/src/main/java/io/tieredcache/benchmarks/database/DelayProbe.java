package io.tieredcache.benchmarks.database;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.MINUTES;

import io.tieredcache.TieredCacheManager;
import io.tieredcache.kafka.KafkaBus;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import org.HdrHistogram.ConcurrentHistogram;
import org.HdrHistogram.Histogram;
import org.jspecify.annotations.Nullable;

/**
 * Inserts rows, and times how long each takes from just before its commit until a node that does
 * not follow Debezium itself hears of the invalidation.
 */
final class DelayProbe implements AutoCloseable {
  private static final long INTERVAL_MILLIS = 20;

  private final Map<Long, Runnable> awaited = new ConcurrentHashMap<>();
  private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();
  private final TieredCacheManager manager;
  private final Connection database;
  private volatile Histogram millis = new ConcurrentHistogram(3);
  private long lastId;

  DelayProbe(String redis, String brokers, Connection database) {
    this.database = database;
    manager =
        TieredCacheManager.builder(ShopNode.NAMESPACE)
            .redis(redis)
            .bus(KafkaBus.create(brokers))
            .build();
    manager
        .cache(ShopNode.PROBES, Long.class, Long.class)
        .listener(event -> onInvalidated(event.key()))
        .build();
  }

  /** A clear, as at the end of a snapshot, covers all probes so far. */
  private void onInvalidated(@Nullable Long id) {
    for (Long covered : id == null ? awaited.keySet() : List.of(id)) {
      Runnable record = awaited.remove(covered);
      if (record != null) {
        record.run();
      }
    }
  }

  /** Probes at a fixed rate, whether or not the earlier probes have arrived. */
  void start() {
    timer.scheduleAtFixedRate(this::send, 0, INTERVAL_MILLIS, MILLISECONDS);
  }

  /** Returns the histogram that gets the delays of the probes from now on. */
  Histogram nextPhase() {
    Histogram next = new ConcurrentHistogram(3);
    millis = next;
    return next;
  }

  void stop() throws InterruptedException {
    timer.shutdown();
    timer.awaitTermination(1, MINUTES);
  }

  synchronized void send() {
    Histogram ofPhase = millis;
    long start = System.nanoTime();
    awaited.put(
        ++lastId,
        () -> ofPhase.recordValue(Duration.ofNanos(System.nanoTime() - start).toMillis()));
    try (PreparedStatement insert = database.prepareStatement("INSERT INTO probes VALUES (?)")) {
      insert.setLong(1, lastId);
      insert.execute();
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
  }

  /** Returns how many probes have not arrived. */
  int missing() {
    return awaited.size();
  }

  @Override
  public void close() throws SQLException {
    timer.shutdownNow();
    manager.close();
    database.close();
  }
}
