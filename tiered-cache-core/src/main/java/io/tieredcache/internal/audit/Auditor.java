package io.tieredcache.internal.audit;

import io.tieredcache.Health;
import io.tieredcache.Health.Part;
import io.tieredcache.Inspector;
import io.tieredcache.internal.cache.Node;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Paces a node's audits. A round starts a second after the last one ended, so none pile up. */
public final class Auditor {
  static final Logger log = LoggerFactory.getLogger("io.tieredcache.audit");

  private static final long PAUSE_MILLIS = 1_000;

  /** A node that has just started has better things to do. */
  private static final long START_MILLIS = 5_000;

  final Node node;
  final LogTimeline timeline;
  final Inspector inspector;
  private final Supplier<Health> health;

  /** How many entries a round compares with Redis, over all caches. */
  final int redisBudget;

  private final List<CacheAuditor<?, ?>> caches = new CopyOnWriteArrayList<>();
  private volatile long nextRoundAt = START_MILLIS;
  private int rounds;

  public Auditor(Node node, int auditsPerSecond, Inspector inspector, Supplier<Health> health) {
    this.node = node;
    this.redisBudget = node.hasRedis() ? auditsPerSecond : 0;
    this.inspector = inspector;
    this.health = health;
    this.timeline = new LogTimeline(node.feed());
  }

  void add(CacheAuditor<?, ?> cache) {
    caches.add(cache);
  }

  void remove(CacheAuditor<?, ?> cache) {
    caches.remove(cache);
  }

  /** Returns whether all ways on which changes reach this node are open. */
  boolean hearsAllChanges() {
    return Stream.of(Part.REDIS, Part.BUS, Part.ROW_CHANGES).noneMatch(health.get()::isDegraded);
  }

  public void tick() {
    if (redisBudget > 0) {
      timeline.tick();
    }
    if (node.now() >= nextRoundAt && !caches.isEmpty()) {
      nextRoundAt = Long.MAX_VALUE;
      node.scheduler().workers().execute(this::runRound);
    }
  }

  /** The caches take turns to go first, so that a busy one cannot use up every round's budget. */
  private void runRound() {
    try {
      List<CacheAuditor<?, ?>> order = new ArrayList<>(caches);
      Collections.rotate(order, rounds++);
      int budget = redisBudget;
      for (CacheAuditor<?, ?> cache : order) {
        budget -= cache.takeTurn(budget);
      }
    } finally {
      nextRoundAt = node.now() + PAUSE_MILLIS;
    }
  }
}
