package io.tieredcache.benchmarks.hibernate;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Stopwatch;
import com.google.common.collect.EnumMultiset;
import com.google.common.collect.Iterators;
import com.google.common.collect.Multiset;
import com.google.common.util.concurrent.Uninterruptibles;
import io.tieredcache.benchmarks.hibernate.Teller.Count;
import io.tieredcache.benchmarks.peers.Servers;
import io.tieredcache.testkit.KafkaServer;
import io.tieredcache.testkit.RedisServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.EnumMap;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ThreadLocalRandom;
import org.h2.tools.Server;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Counts stale reads, for Tiered Cache and for Redisson's region factory, on the same work. */
@Command(
    name = "./dev chaos hibernate",
    description =
        "Races Hibernate transactions in separate JVMs under faults, and counts stale reads.")
public final class HibernateChaos implements Callable<Integer> {
  private static final Duration BETWEEN_FAULTS = Duration.ofSeconds(4);

  /** Nodes that find a new Redis cache nothing for 15 s, and a fault must find something cached. */
  private static final Duration WARM_UP = Duration.ofSeconds(20);

  /** With a smaller share of hits, a run has judged the database rather than the cache. */
  private static final double ENOUGH_HITS = 0.05;

  private static final List<Count> WRONG =
      List.of(
          Count.STALE_ENTITIES,
          Count.STALE_COLLECTIONS,
          Count.STALE_QUERIES,
          Count.UNCOMMITTED_READS,
          Count.ERRORS_WITHOUT_A_FAULT);

  @Option(names = "--seconds", description = "For each cache. Default: ${DEFAULT-VALUE}.")
  int seconds = 100;

  @Option(names = "--no-faults", description = "Only races the transactions.")
  boolean noFaults;

  @Option(
      names = "--beside",
      description = "REDISSON, or CAFFEINE to see the count of a cache that nothing invalidates.")
  Provider beside = Provider.REDISSON;

  @Option(names = "--no-peer", description = "Runs only Tiered Cache, in half the time.")
  boolean noPeer;

  @Option(names = "--seed", description = "Default: a random one.")
  long seed = ThreadLocalRandom.current().nextInt(1_000_000);

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      description = "Shows this text.")
  boolean help;

  /** Exits with 1 if Tiered Cache served a wrong value or too few, or failed without a fault. */
  public static void main(String[] args) {
    System.exit(new CommandLine(new HibernateChaos()).execute(args));
  }

  @Override
  public Integer call() throws IOException {
    if (seconds < 30) {
      System.err.println("--seconds must be at least 30, but is " + seconds);
      return 2;
    }
    if (beside == Provider.OURS) {
      System.err.println("--beside must name another cache");
      return 2;
    }
    Server database = Bank.startDatabase();
    try (KafkaServer kafka = KafkaServer.start()) {
      Map<Provider, Multiset<Count>> counts = new EnumMap<>(Provider.class);
      for (Provider provider : noPeer ? List.of(Provider.OURS) : List.of(Provider.OURS, beside)) {
        counts.put(provider, run(provider, kafka, database.getPort()));
      }
      print(counts);
      Multiset<Count> ours = requireNonNull(counts.get(Provider.OURS));
      boolean judgedEnough = ours.count(Count.CACHE_HITS) > ENOUGH_HITS * ours.count(Count.READS);
      return WRONG.stream().noneMatch(ours::contains) && judgedEnough ? 0 : 1;
    } finally {
      database.stop();
    }
  }

  private void print(Map<Provider, Multiset<Count>> counts) {
    System.out.printf("%n| seed %d |", seed);
    counts.keySet().forEach(provider -> System.out.printf(" %s |", provider.label));
    System.out.printf("%n|---|%s%n", "--:|".repeat(counts.size()));
    for (Count count : Count.values()) {
      System.out.printf("| %s |", count.name().toLowerCase(Locale.ROOT).replace('_', ' '));
      counts.values().forEach(ofOne -> System.out.printf(" %,d |", ofOne.count(count)));
      System.out.println();
    }
  }

  private Multiset<Count> run(Provider provider, KafkaServer kafka, int port) throws IOException {
    System.out.printf("%s: %d s in %d JVMs%n", provider.label, seconds, Tellers.JVMS);
    Path file = Files.createTempFile("tiered-cache-ledger", null);
    Ledger ledger = new Ledger(file);
    String brokers = kafka.bootstrapServers();
    try (RedisServer redis = RedisServer.start();
        Bank owner =
            new Bank(Provider.NONE, new Servers(redis.uri(), brokers), provider.label, port);
        Tellers tellers = new Tellers(provider, redis, brokers, port, file, seed)) {
      owner.openAccounts(Teller.ACCOUNTS);
      tellers.start();
      int faults = injectUntilTheEnd(new BankFaults(redis, kafka, tellers, ledger));
      tellers.stop();
      System.out.printf("  %d faults%n", faults);
      if (provider == Provider.OURS && ledger.total(Count.ERRORS_WITHOUT_A_FAULT) > 0) {
        System.out.println(tellers.errors());
      }
    } finally {
      Files.delete(file);
    }
    Multiset<Count> counts = EnumMultiset.create(Count.class);
    for (Count count : Count.values()) {
      counts.add(count, ledger.total(count));
    }
    return counts;
  }

  /** Returns how many faults there were. */
  private int injectUntilTheEnd(BankFaults faults) {
    Stopwatch watch = Stopwatch.createStarted();
    Duration length = Duration.ofSeconds(seconds);
    Iterator<Runnable> order = Iterators.cycle(faults.inOrder());
    Uninterruptibles.sleepUninterruptibly(noFaults ? length : WARM_UP);
    int injected = 0;
    for (; watch.elapsed().compareTo(length) < 0; injected++) {
      order.next().run();
      Uninterruptibles.sleepUninterruptibly(BETWEEN_FAULTS);
    }
    return injected;
  }
}
