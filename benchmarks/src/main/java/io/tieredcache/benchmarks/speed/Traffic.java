package io.tieredcache.benchmarks.speed;

import static com.google.common.base.Preconditions.checkState;

import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import com.google.common.util.concurrent.Uninterruptibles;
import io.tieredcache.benchmarks.peers.Product;
import io.tieredcache.benchmarks.peers.Subject;
import io.tieredcache.testkit.Link;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A shape's traffic on three nodes, through any interface. Redis starts with every key. */
final class Traffic {
  private static final int NODES = 3;
  private static final int CALLERS = 64;
  private static final int KEYS = 100_000;
  static final int LOCAL_SIZE = KEYS / 10;
  private static final int FILL_KEYS = 100;
  private static final Duration DISTANCE = Duration.ofMillis(1);
  private static final Duration QUERY = Duration.ofMillis(2);

  private final TrafficShape shape;
  private final List<String> keys;
  private final String value;
  private final Zipf popularity;
  private final List<Client> nodes = new ArrayList<>();

  /** An application's calls to its cache on one node. */
  interface Client {
    /** Reads a key, and loads and stores it on a miss. */
    @Nullable String read(String key);

    void put(String key, String value);

    void delete(String key);

    /** Stores keys before the row begins, in bulk where the interface can. */
    default void fill(Map<String, String> entries) {
      entries.forEach(this::put);
    }
  }

  /** One product behind one interface. */
  @FunctionalInterface
  interface Contender {
    /** Starts a node whose L1, if it has one, holds {@link #LOCAL_SIZE} entries. */
    Client open(Trial trial, UnaryOperator<String> loader);
  }

  private Traffic(Trial trial, TrafficShape shape, Contender contender, Duration query) {
    this.shape = shape;
    keys = IntStream.range(0, KEYS).mapToObj(shape::key).toList();
    value = Shape.text(shape.valueBytes());
    popularity = new Zipf(KEYS, shape.skew());
    UnaryOperator<String> loader =
        key -> {
          if (!query.isZero()) {
            Uninterruptibles.sleepUninterruptibly(query);
          }
          return value;
        };
    Client first = contender.open(trial, loader);
    Workloads.inParallel(
        CALLERS,
        Lists.partition(Lists.reverse(keys), FILL_KEYS),
        batch -> first.fill(Maps.toMap(batch, key -> value)));
    nodes.add(first);
    while (nodes.size() < NODES) {
      nodes.add(contender.open(trial, loader));
    }
  }

  /**
   * Measures nodes whose L1 starts with the most popular keys, with a loader that takes no time.
   */
  static Measurement steady(Trial trial, TrafficShape shape, Contender contender) {
    Traffic traffic = new Traffic(trial, shape, contender, Duration.ZERO);
    traffic.readPopularKeys();
    return trial.drive(CALLERS, traffic::call);
  }

  /** Measures nodes that have not yet read anything. */
  static Measurement cold(Trial trial, TrafficShape shape, Contender contender) {
    return trial.drive(CALLERS, new Traffic(trial, shape, contender, Duration.ZERO)::call);
  }

  /** Measures as {@link #steady} does, with Redis and the origin across a network. */
  static Measurement distant(Trial trial, TrafficShape shape, Contender contender) {
    Link link = trial.linkToRedis();
    Traffic traffic = new Traffic(trial.through(link), shape, contender, QUERY);
    traffic.readPopularKeys();
    link.delay(DISTANCE);
    return trial.drive(CALLERS, traffic::call);
  }

  /** Returns a product behind its own API. */
  static Contender of(Product product) {
    return (trial, loader) ->
        new OwnApi(
            trial.open(product).cache("items", String.class, String.class, LOCAL_SIZE), loader);
  }

  private void readPopularKeys() {
    Workloads.inParallel(
        CALLERS,
        Lists.partition(keys.subList(0, LOCAL_SIZE), LOCAL_SIZE / CALLERS),
        batch -> nodes.forEach(node -> batch.forEach(node::read)));
  }

  /** The number decides the call, so every contender gets the same sequence. */
  private void call(long number) {
    SplittableRandom random = new SplittableRandom(number);
    Client node = nodes.get((int) (number % NODES));
    String key = keys.get(popularity.next(random));
    int draw = random.nextInt(100);
    if (draw < shape.putPercent()) {
      node.put(key, value);
    } else if (draw < shape.putPercent() + shape.deletePercent()) {
      node.delete(key);
    } else {
      String read = node.read(key);
      checkState(read != null && read.length() == value.length(), "%s had no value", key);
    }
  }

  private record OwnApi(Subject<String, String> cache, UnaryOperator<String> loader)
      implements Client {
    @Override
    public @Nullable String read(String key) {
      return cache.get(key, loader);
    }

    @Override
    public void put(String key, String value) {
      cache.put(key, value);
    }

    @Override
    public void delete(String key) {
      cache.invalidate(key);
    }

    @Override
    public void fill(Map<String, String> entries) {
      cache.putAll(entries);
    }
  }
}
