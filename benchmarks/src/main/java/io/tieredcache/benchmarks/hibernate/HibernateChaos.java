package io.tieredcache.benchmarks.hibernate;

import com.google.common.base.Splitter;
import com.google.common.base.Stopwatch;
import com.google.common.collect.EnumMultiset;
import com.google.common.collect.Multiset;
import com.google.common.io.Closer;
import io.tieredcache.benchmarks.hibernate.Teller.Count;
import io.tieredcache.benchmarks.peers.Servers;
import io.tieredcache.testkit.ChildJvm;
import io.tieredcache.testkit.KafkaServer;
import io.tieredcache.testkit.RedisServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.concurrent.ThreadLocalRandom;
import org.h2.tools.Server;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Counts stale reads, for Tiered Cache and for Redisson's region factory, on the same work. */
@Command(
    name = "./dev chaos hibernate",
    description = "Races Hibernate transactions in separate JVMs, and counts stale reads.")
public final class HibernateChaos implements Callable<Integer> {
  private static final int JVMS = 3;
  private static final Duration PATIENCE = Duration.ofHours(1);
  private static final List<Count> WRONG =
      List.of(
          Count.STALE_ENTITIES,
          Count.STALE_COLLECTIONS,
          Count.STALE_QUERIES,
          Count.UNCOMMITTED_READS);

  @Option(names = "--transactions", description = "For each cache. Default: ${DEFAULT-VALUE}.")
  int transactions = 200_000;

  @Option(
      names = "--beside",
      description = "REDISSON, or CAFFEINE to see the count of a cache that nothing invalidates.")
  Provider beside = Provider.REDISSON;

  @Option(names = "--seed", description = "Default: a random one.")
  long seed = ThreadLocalRandom.current().nextInt(1_000_000);

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      description = "Shows this text.")
  boolean help;

  /** Exits with 1 if Tiered Cache served a wrong value, or none at all. */
  public static void main(String[] args) {
    System.exit(new CommandLine(new HibernateChaos()).execute(args));
  }

  @Override
  public Integer call() throws IOException {
    if (transactions < 1) {
      System.err.println("--transactions must be at least 1, but is " + transactions);
      return 2;
    }
    if (beside == Provider.OURS) {
      System.err.println("--beside must name another cache");
      return 2;
    }
    Server database = Bank.startDatabase();
    try (RedisServer redis = RedisServer.start();
        KafkaServer kafka = KafkaServer.start()) {
      Servers servers = new Servers(redis.uri(), kafka.bootstrapServers());
      Multiset<Count> ours = run(Provider.OURS, servers, database.getPort());
      Multiset<Count> theirs = run(beside, servers, database.getPort());
      System.out.printf("%n| seed %d | Tiered Cache | %s |%n|---|--:|--:|%n", seed, beside.label);
      for (Count count : Count.values()) {
        String name = count.name().toLowerCase(Locale.ROOT).replace('_', ' ');
        System.out.printf("| %s | %,d | %,d |%n", name, ours.count(count), theirs.count(count));
      }
      return WRONG.stream().noneMatch(ours::contains) && ours.contains(Count.CACHE_HITS) ? 0 : 1;
    } finally {
      database.stop();
    }
  }

  private Multiset<Count> run(Provider provider, Servers servers, int port) throws IOException {
    System.out.printf("%s: %,d transactions in %d JVMs%n", provider.label, transactions, JVMS);
    Path ledger = Files.createTempFile("tiered-cache-ledger", null);
    try (Closer closer = Closer.create()) {
      closer.register(() -> Files.delete(ledger));
      Bank owner = new Bank(Provider.NONE, servers, provider.label, port);
      closer.register(owner::close);
      owner.openAccounts(Teller.ACCOUNTS);
      List<ChildJvm> tellers = new ArrayList<>();
      for (int i = 0; i < JVMS; i++) {
        ChildJvm teller =
            ChildJvm.start(
                List.of(
                    "-Xmx512m",
                    "-XX:+UseSerialGC",
                    "-XX:TieredStopAtLevel=1",
                    "-Dorg.slf4j.simpleLogger.defaultLogLevel=error"),
                Teller.class,
                provider.name(),
                servers.redis(),
                servers.kafka(),
                provider.label,
                Integer.toString(port),
                ledger.toString(),
                Long.toString(seed * JVMS + i));
        closer.register(teller::close);
        tellers.add(teller);
      }
      tellers.forEach(teller -> teller.receive(PATIENCE));
      Stopwatch watch = Stopwatch.createStarted();
      tellers.forEach(teller -> teller.send(Integer.toString((transactions + JVMS - 1) / JVMS)));
      Multiset<Count> counts = EnumMultiset.create(Count.class);
      for (ChildJvm teller : tellers) {
        Iterator<String> numbers = Splitter.on(' ').split(teller.receive(PATIENCE)).iterator();
        for (Count count : Count.values()) {
          counts.add(count, Integer.parseInt(numbers.next()));
        }
      }
      System.out.println("  took " + watch);
      return counts;
    }
  }
}
