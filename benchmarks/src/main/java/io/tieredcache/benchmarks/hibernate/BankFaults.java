package io.tieredcache.benchmarks.hibernate;

import com.google.common.util.concurrent.Uninterruptibles;
import io.tieredcache.testkit.KafkaServer;
import io.tieredcache.testkit.RedisServer;
import java.time.Duration;
import java.util.List;

/** The faults of a run of {@link HibernateChaos}, which come one at a time. */
record BankFaults(RedisServer redis, KafkaServer kafka, Tellers tellers, Ledger ledger) {
  private static final Duration LENGTH = Duration.ofSeconds(3);

  /** The same for every cache. */
  private static final Duration RECONNECTING = Duration.ofSeconds(10);

  /** Those after which nothing is cached for a while come last. */
  List<Runnable> inOrder() {
    return List.of(
        () -> toRedis(() -> hold(tellers.link()::cut, tellers.link()::restore)),
        () -> hold(tellers.first()::freeze, tellers.first()::thaw),
        () -> hold(kafka::freeze, kafka::thaw),
        tellers::replaceFirst,
        () -> toRedis(() -> hold(() -> redis.command("SAVE"), redis::restart)),
        () -> toRedis(() -> redis.command("FLUSHALL")));
  }

  private static void hold(Runnable first, Runnable last) {
    first.run();
    Uninterruptibles.sleepUninterruptibly(LENGTH);
    last.run();
  }

  private void toRedis(Runnable fault) {
    ledger.setRedisFaulty(true);
    fault.run();
    Uninterruptibles.sleepUninterruptibly(RECONNECTING);
    ledger.setRedisFaulty(false);
  }
}
