package io.tieredcache.benchmarks.database;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toSet;

import com.google.common.collect.Iterables;
import com.google.common.util.concurrent.Uninterruptibles;
import io.tieredcache.BloomGuard;
import io.tieredcache.CacheBuilder;
import io.tieredcache.TieredCache;
import io.tieredcache.TieredCacheManager;
import io.tieredcache.kafka.DebeziumSource;
import io.tieredcache.kafka.KafkaBus;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.UnaryOperator;
import java.util.stream.LongStream;

/**
 * A node that only reads, and is told of changes by Debezium alone. It answers one command a line:
 * {@code healthy}, {@code warm}, {@code rows}, {@code current} and {@code check}.
 */
public final class ShopNode {
  static final String NAMESPACE = "shop";
  static final String PROBES = "probes";

  private static final String PRICES = "SELECT id, price FROM products WHERE id = ANY (?)";
  private static final String CATEGORIES =
      "SELECT category, sum(id * price) FROM products WHERE category = ANY (?) GROUP BY 1";
  private static final String PAGES =
      """
      SELECT page, coalesce(sum(id * price), 0) FROM unnest(?) page
      LEFT JOIN products ON id BETWEEN page * 5 AND page * 5 + 4 GROUP BY 1""";
  private static final String CUSTOMERS =
      "SELECT customer, sum(amount) FROM orders WHERE customer = ANY (?) GROUP BY 1";

  /** A cache whose keys count up from zero, and the query that loads them. */
  private record View(TieredCache<Long, Long> cache, String query, List<Long> keys) {}

  private final TieredCacheManager manager;
  private final Connection database;
  private final List<View> views = new ArrayList<>();

  private ShopNode(String redis, String brokers, String url, boolean follows) throws SQLException {
    database = DriverManager.getConnection(url);
    manager =
        TieredCacheManager.builder(NAMESPACE)
            .redis(redis)
            .bus(KafkaBus.create(brokers))
            .rowSource(DebeziumSource.create(brokers, Debezium.TOPICS).withWholeRows("products"))
            .build();
    String table = follows ? "products" : "another_table";
    BloomGuard<Long> guard =
        BloomGuard.of(100_000, () -> query(PRICES, keysBelow(50_000)).keySet().stream());
    add("prices", PRICES, 50_000, cache -> cache.followKey(table, "id").bloomGuard(guard));
    add("categories", CATEGORIES, 3_000, cache -> cache.followKey(table, "category"));
    add(
        "pages",
        PAGES,
        10_000,
        cache ->
            cache
                .followTag(table, "product:{id}")
                .tags(
                    (page, sum) ->
                        LongStream.range(0, 5)
                            .mapToObj(i -> "product:" + (page * 5 + i))
                            .collect(toSet())));
    add("customers", CUSTOMERS, 100, cache -> cache.followKey("orders", "customer"));
    manager.cache(PROBES, Long.class, Long.class).followKey(PROBES, "id").build();
  }

  private void add(
      String name, String query, int keys, UnaryOperator<CacheBuilder<Long, Long>> following) {
    CacheBuilder<Long, Long> builder =
        manager
            .cache(name, Long.class, Long.class)
            .neverExpire()
            .nullTimeToLive(Duration.ofDays(1));
    TieredCache<Long, Long> cache = following.apply(builder).buildBulk(ids -> query(query, ids));
    views.add(new View(cache, query, keysBelow(keys)));
  }

  private static List<Long> keysBelow(int end) {
    return LongStream.range(0, end).boxed().toList();
  }

  private synchronized Map<Long, Long> query(String sql, Collection<? extends Long> keys)
      throws SQLException {
    try (PreparedStatement statement = database.prepareStatement(sql)) {
      statement.setArray(1, database.createArrayOf("bigint", keys.toArray()));
      Map<Long, Long> found = new HashMap<>();
      ResultSet rows = statement.executeQuery();
      while (rows.next()) {
        found.put(rows.getLong(1), rows.getLong(2));
      }
      return found;
    }
  }

  /** Takes the addresses of Redis, Kafka and the database, and whether to follow the products. */
  public static void main(String[] args) throws Exception {
    ShopNode node = new ShopNode(args[0], args[1], args[2], Boolean.parseBoolean(args[3]));
    Thread reader = new Thread(node::keepReading);
    reader.setDaemon(true);
    reader.start();
    BufferedReader commands = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    for (String command = commands.readLine(); command != null; command = commands.readLine()) {
      System.out.println(node.answer(command));
    }
  }

  /** These loads race with the writers, and with the invalidations that follow them. */
  private void keepReading() {
    while (true) {
      for (View view : views) {
        int start = ThreadLocalRandom.current().nextInt(view.keys.size() - 20);
        view.cache.getAll(view.keys.subList(start, start + 20));
      }
      Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(100));
    }
  }

  private Object answer(String command) throws SQLException {
    return switch (command) {
      case "healthy" -> manager.health().isHealthy();
      case "current" -> System.currentTimeMillis() - manager.stats().rowLag().toMillis();
      case "rows" -> manager.stats().rowChanges();
      case "warm" -> {
        views.forEach(view -> Iterables.partition(view.keys, 1_000).forEach(view.cache::getAll));
        yield "warm";
      }
      case "check" -> check();
      default -> throw new IllegalArgumentException(command);
    };
  }

  /** Reads every key, and returns how many answers came without a load, and how many are stale. */
  private String check() throws SQLException {
    manager.sync();
    long cached = 0;
    long stale = 0;
    for (View view : views) {
      Map<Long, Long> truth = query(view.query, view.keys);
      for (List<Long> keys : Iterables.partition(view.keys, 1_000)) {
        cached += view.cache.getAllPresent(keys).size();
        Map<Long, Long> read = view.cache.getAll(keys);
        stale +=
            keys.stream().filter(key -> !Objects.equals(read.get(key), truth.get(key))).count();
      }
    }
    return cached + " " + stale;
  }
}
