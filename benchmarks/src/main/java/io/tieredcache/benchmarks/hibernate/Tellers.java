package io.tieredcache.benchmarks.hibernate;

import io.tieredcache.benchmarks.peers.Servers;
import io.tieredcache.testkit.ChildJvm;
import io.tieredcache.testkit.Link;
import io.tieredcache.testkit.RedisServer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.Collectors;

/** The JVMs of one run of {@link HibernateChaos}. The last reaches Redis through a link. */
final class Tellers implements AutoCloseable {
  static final int JVMS = 3;

  private static final Duration PATIENCE = Duration.ofMinutes(5);

  private final Provider provider;
  private final Servers servers;
  private final int databasePort;
  private final Path ledger;
  private final SplittableRandom seeds;
  private final Link link;
  private final List<ChildJvm> jvms = new ArrayList<>();

  Tellers(
      Provider provider,
      RedisServer redis,
      String kafka,
      int databasePort,
      Path ledger,
      long seed) {
    this.provider = provider;
    this.servers = new Servers(redis.uri(), kafka);
    this.databasePort = databasePort;
    this.ledger = ledger;
    this.seeds = new SplittableRandom(seed);
    this.link = Link.to(redis);
  }

  void start() {
    for (int i = 0; i < JVMS; i++) {
      jvms.add(spawn(i == JVMS - 1 ? link.redisUri() : servers.redis()));
    }
    jvms.forEach(jvm -> jvm.receive(PATIENCE));
    jvms.forEach(jvm -> jvm.send("start"));
  }

  /** Returns the link between the last JVM and Redis. */
  Link link() {
    return link;
  }

  ChildJvm first() {
    return jvms.get(0);
  }

  /** Kills the first JVM, whatever it has locked, and starts another. */
  void replaceFirst() {
    first().close();
    jvms.set(0, spawn(servers.redis()));
    first().receive(PATIENCE);
    first().send("start");
  }

  void stop() {
    jvms.forEach(jvm -> jvm.send("stop"));
    jvms.forEach(jvm -> jvm.receive(PATIENCE));
  }

  /** Returns the end of each JVM's log. */
  String errors() {
    return jvms.stream().map(ChildJvm::errors).collect(Collectors.joining("\n"));
  }

  private ChildJvm spawn(String redis) {
    List<String> options = new ArrayList<>(ChildJvm.QUICK_START);
    options.add("-Dorg.slf4j.simpleLogger.defaultLogLevel=error");
    return ChildJvm.start(
        options,
        Teller.class,
        provider.name(),
        redis,
        servers.kafka(),
        provider.label,
        Integer.toString(databasePort),
        ledger.toString(),
        Long.toString(seeds.nextLong()));
  }

  @Override
  public void close() {
    jvms.forEach(ChildJvm::close);
    link.close();
  }
}
