package io.tieredcache.benchmarks.speed;

import static com.google.common.base.Preconditions.checkState;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.tieredcache.ManagerStats;
import io.tieredcache.TieredCacheManager;
import io.tieredcache.benchmarks.peers.Node;
import io.tieredcache.benchmarks.peers.Product;
import io.tieredcache.benchmarks.peers.Servers;
import io.tieredcache.benchmarks.peers.TieredNode;
import io.tieredcache.testkit.Link;
import java.net.URI;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.IntFunction;
import java.util.function.LongConsumer;
import redis.clients.jedis.Jedis;

/** One contender's turn at one row: an empty Redis, a fresh namespace, and the means to measure. */
public final class Trial implements AutoCloseable {
  private static final Duration PATIENCE = Duration.ofSeconds(60);

  /** More reads of Redis than this in a row of in-JVM hits are not background work. */
  private static final double LOOKUPS_PER_HIT = 1e-3;

  private static final double TOLERATED_L1_SHARE = 0.05;

  private final Servers servers;
  private final String namespace;
  private final Pace.Schedule schedule;
  private final ProcessHandle broker;
  private final Deque<AutoCloseable> resources = new ArrayDeque<>();
  private final Jedis redis;

  /** One call of a load run. */
  @FunctionalInterface
  public interface Call {
    /** Makes the call. Numbers count up from 0 over all callers, and none comes twice. */
    void run(long number) throws Exception;
  }

  private Trial(Servers servers, ProcessHandle broker, String namespace, Pace.Schedule schedule) {
    this.broker = broker;
    this.servers = servers;
    this.namespace = namespace;
    this.schedule = schedule;
    this.redis = closing(new Jedis(URI.create(servers.redis()), (int) PATIENCE.toMillis()));
  }

  static Trial start(Servers servers, ProcessHandle broker, Pace.Schedule schedule) {
    int unique = ThreadLocalRandom.current().nextInt(1 << 25, 1 << 30);
    Trial trial = new Trial(servers, broker, "b" + Integer.toString(unique, 32), schedule);
    trial.redis.flushDB();
    return trial;
  }

  /** Returns a part of this trial whose data stays for the JVM's later rows, in database 1. */
  Trial lasting() {
    return part(new Servers(servers.redis() + "/1", servers.kafka()), "lasting");
  }

  Link linkToRedis() {
    return closing(Link.to(URI.create(servers.redis()).getPort()));
  }

  /** Returns a part of this trial whose nodes reach Redis through the link. */
  Trial through(Link link) {
    return part(new Servers(link.redisUri(), servers.kafka()), namespace);
  }

  /** Returns a part of this trial whose nodes have no Kafka. */
  Trial withoutKafka() {
    return part(new Servers(servers.redis(), ""), namespace);
  }

  /** Returns a part of this trial for another thread, which may also close it early. */
  Trial part() {
    return part(servers, namespace);
  }

  private Trial part(Servers itsServers, String itsNamespace) {
    return closing(new Trial(itsServers, broker, itsNamespace, schedule));
  }

  /** Returns the addresses of Redis and Kafka. */
  public Servers servers() {
    return servers;
  }

  /** Returns a namespace that no other trial uses. */
  public String namespace() {
    return namespace;
  }

  /** Closes the resource when the trial ends, after those that were added later. */
  @CanIgnoreReturnValue
  public <T extends AutoCloseable> T closing(T resource) {
    resources.push(resource);
    return resource;
  }

  /** Starts a node of Tiered Cache with Kafka and metrics, for an adapter to stand on. */
  public TieredCacheManager manager() {
    return ((TieredNode) open(Product.OURS)).manager();
  }

  /**
   * Waits for a node of Tiered Cache to be ready, and fails the row if Redis or Kafka fails it. The
   * cache outlives faults in silence, and would then have skipped part of the work.
   */
  public void watch(TieredCacheManager manager) {
    TieredNode.awaitHealth(manager);
    closing(
        () -> {
          ManagerStats stats = manager.stats();
          checkState(
              stats.redisFailures() == 0 && stats.publishFailures() == 0,
              "Redis or Kafka failed during the row: %s",
              stats);
        });
  }

  /** Fails a row of L2 hits if L1 answered more than a trace of its reads. */
  public static void checkMissedL1(long l1Hits, long reads) {
    checkState(
        (double) l1Hits <= TOLERATED_L1_SHARE * (double) reads,
        "%s of %s watched reads were L1 hits",
        l1Hits,
        reads);
  }

  /**
   * Times a call that stays in the JVM, with JMH on two threads, and fails if it keeps reading
   * Redis. Yields {@link Metric#THROUGHPUT} and {@link Metric#ALLOCATED}.
   *
   * @param read is given each thread's own ascending, non-negative numbers
   */
  public Measurement hits(IntFunction<?> read) throws ReflectiveOperationException {
    long before = redisCounter("keyspace_hits") + redisCounter("keyspace_misses");
    Measurement measurement = HitBenchmark.measure(schedule, read);
    long lookups = redisCounter("keyspace_hits") + redisCounter("keyspace_misses") - before;
    double seconds = (double) schedule.measured().toMillis() / 1e3;
    double background = 500 + (double) redis.dbSize(); // Polls, and a sweep over all keys.
    checkState(
        lookups < LOOKUPS_PER_HIT * measurement.median(Metric.THROUGHPUT) * seconds + background,
        "a row of in-JVM hits read Redis %s times",
        lookups);
    return measurement;
  }

  /** Times a blocking call under load. Yields its rate, its times and what it costs Redis. */
  public Measurement drive(int callers, Call call) {
    return drive(callers, call, Integer.MAX_VALUE, first -> {});
  }

  Measurement drive(int callers, Call call, long callsPerRound, LongConsumer beforeRound) {
    return new LoadDriver(callers, call, callsPerRound, beforeRound, this::redisCpuSeconds)
        .measure(schedule);
  }

  /** Returns a number from Redis's {@code INFO}, such as {@code keyspace_hits}. */
  long redisCounter(String field) {
    return Long.parseLong(valueIn(redis.info(), field));
  }

  double redisCpuSeconds() {
    String info = redis.info("cpu");
    return Double.parseDouble(valueIn(info, "used_cpu_sys"))
        + Double.parseDouble(valueIn(info, "used_cpu_user"));
  }

  private static String valueIn(String info, String field) {
    String prefix = field + ":";
    String line = info.lines().filter(each -> each.startsWith(prefix)).findFirst().orElseThrow();
    return line.substring(prefix.length());
  }

  ProcessHandle broker() {
    return broker;
  }

  Pace.Schedule schedule() {
    return schedule;
  }

  Node open(Product product) {
    Node node = closing(product.open(servers, namespace));
    if (node instanceof TieredNode ours) {
      watch(ours.manager());
    }
    return node;
  }

  /** Closes every resource, and throws the first failure. */
  @Override
  public void close() throws Exception {
    if (!resources.isEmpty()) {
      AutoCloseable newest = resources.pop();
      try (Trial rest = this) {
        newest.close();
      }
    }
  }
}
