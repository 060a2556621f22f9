package io.tieredcache.benchmarks.demo;

import static io.tieredcache.Health.Part.BLOOM_FILTER;
import static io.tieredcache.Health.Part.BUS;
import static io.tieredcache.Health.Part.REDIS;
import static io.tieredcache.Lookup.Source.BACKUP;
import static io.tieredcache.Lookup.Source.L1;
import static io.tieredcache.Lookup.Source.L2;
import static io.tieredcache.Lookup.Source.ORIGIN;
import static io.tieredcache.benchmarks.demo.Narrator.await;
import static io.tieredcache.benchmarks.demo.Narrator.expect;
import static io.tieredcache.benchmarks.demo.Narrator.say;
import static io.tieredcache.benchmarks.demo.Narrator.show;
import static java.util.Objects.requireNonNull;

import com.google.common.math.Quantiles;
import io.tieredcache.BloomGuard;
import io.tieredcache.Jitter;
import io.tieredcache.KeyReport;
import io.tieredcache.Lookup.Source;
import io.tieredcache.TieredCache;
import io.tieredcache.testkit.RedisServer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** What happens to the shop. Each scene measures, and checks what it claims. */
final class Scenes {
  private static final int POPULAR = 1_000;
  private static final long TEAPOT = 7;
  private static final long FORGOTTEN = 9;
  private static final int BRANDS = 10;
  private static final long UNKNOWN = 1_000_000;

  private final Shop shop;
  private final Database database;
  private final RedisServer redis;
  private final List<TieredCache<Long, Product>> products;

  Scenes(Shop shop, Database database, RedisServer redis) {
    this.shop = shop;
    this.database = database;
    this.redis = redis;
    this.products = shop.caches("products", cache -> cache.build(database::find));
  }

  void tiersWarmUp() {
    say("Each node has its own L1, in its heap. All share L2, in Redis.");
    browse("Node A, first visit: ", products.get(0), ORIGIN);
    browse("Node B, first visit: ", products.get(1), L2);
    browse("Node C, first visit: ", products.get(2), L2);
    browse("Node C, second visit:", products.get(2), L1);
    long queries = database.takeQueryCount();
    show("%,d database queries for %,d products on three nodes", queries, POPULAR);
    expect(queries == POPULAR, "each product was queried once");
  }

  private static void browse(String who, TieredCache<Long, Product> node, Source expected) {
    Traffic traffic = Traffic.browse(node, POPULAR);
    show("%s %s; median %,.1f microseconds", who, traffic, traffic.medianMicros());
    expect(traffic.foundAll() && traffic.allFrom(expected), "all reads came from " + expected);
  }

  void priceChanges() throws Exception {
    say(
        """
        Node A updates a price and invalidates the key, 50 times. B and C hold the old price
        in L1 until the event reaches them.""");
    List<Double> millis = new ArrayList<>();
    for (int price = 21; price <= 70; price++) {
      millis.add(changePrice(price));
    }
    show(
        "All nodes read the new price after a median of %.1f ms, and %.0f ms at worst",
        Quantiles.median().compute(millis), Collections.max(millis));
    expect(Collections.max(millis) < 2_000, "every change arrived within two seconds");
    expect(shop.eventsFromKafka() > 0, "changes came through Kafka");
  }

  private double changePrice(int price) throws Exception {
    database.save(TEAPOT, price);
    products.get(0).invalidate(TEAPOT);
    return await("all nodes read the new price", () -> allQuote(products, TEAPOT, price));
  }

  void tagEndsABrand() throws Exception {
    say(
        """
        The catalogue tags each product with its brand. One brand has a sale, and node A
        invalidates its tag, without knowing which products are cached.""");
    var catalogue =
        shop.caches(
            "catalogue",
            cache ->
                cache.tags((id, product) -> List.of("brand:" + id % BRANDS)).build(database::find));
    catalogue.forEach(node -> Traffic.browse(node, POPULAR));
    for (long id = BRANDS; id <= POPULAR; id += BRANDS) {
      database.save(id, 5);
    }
    database.takeQueryCount();

    shop.node(0).invalidateTag("brand:0");
    await("all nodes read a sale price", () -> allQuote(catalogue, BRANDS, 5));
    Traffic visit = Traffic.browse(catalogue.get(1), POPULAR);
    long queries = database.takeQueryCount();
    show("Node B: %s", visit);
    show("%d database queries, one for each product of that brand", queries);
    expect(queries == POPULAR / BRANDS, "only the brand's products were loaded again");
    for (long id = BRANDS; id <= POPULAR; id += BRANDS) {
      expect(allQuote(catalogue, id, 5), "all nodes quote the sale price of product " + id);
    }
  }

  void hotKeyExpires() throws Exception {
    say(
        """
        The offer of the day expires every second, and its query takes 100 ms. Customers keep
        reading it on all nodes for 6 seconds. An expired entry stays on as a backup, cache B,
        which answers while one node reloads.""");
    var offers =
        shop.caches(
            "offers",
            cache ->
                cache
                    .timeToLive(Duration.ofSeconds(1))
                    .jitter(Jitter.none())
                    .build(
                        id -> {
                          Thread.sleep(100);
                          return database.find(id);
                        }));
    offers.forEach(node -> node.get(TEAPOT));
    database.takeQueryCount();
    Traffic traffic = Traffic.lasting(offers, Duration.ofSeconds(6), read -> TEAPOT);
    long queries = database.takeQueryCount();
    show("%s", traffic);
    show("%d database queries, and %d customers waited for one", queries, traffic.from(ORIGIN));
    expect(queries >= 2 && queries <= 7, "each expiry caused one query");
    expect(traffic.foundAll() && traffic.from(ORIGIN) == 0, "no customer waited");
  }

  void unknownIdsFlood() throws Exception {
    say("A crawler asks again and again for 100 ids that do not exist. The null guard remembers.");
    long repeated = flood(products, 30_000, 100, UNKNOWN);
    expect(repeated == 100, "each unknown id was queried once");

    say("Then it never asks for the same id twice, and remembering cannot help.");
    long distinct = flood(products, 5_000, 5_000, 2 * UNKNOWN);
    expect(distinct == 5_000, "every id reached the database");

    say("The Bloom guard knows which ids exist. It may let 1%% of the others pass.");
    var guarded =
        shop.caches(
            "guarded-products",
            cache ->
                cache
                    .bloomGuard(BloomGuard.of(2 * Database.PRODUCTS, database::allIds))
                    .build(database::find));
    await("the Bloom filter is ready", () -> shop.isWell(BLOOM_FILTER));
    long passed = flood(guarded, 30_000, 30_000, 3 * UNKNOWN);
    expect(passed <= 360, "about 1% of unknown ids at most reached the database");

    database.save(4 * UNKNOWN, 99);
    guarded.get(0).invalidate(4 * UNKNOWN);
    expect(allQuote(guarded, 4 * UNKNOWN, 99), "a new product passes the guard at once");
    show("A product just created on node A is found on B and C at once");
  }

  private long flood(List<TieredCache<Long, Product>> nodes, int reads, int ids, long firstId)
      throws Exception {
    database.takeQueryCount();
    Traffic traffic = Traffic.flood(nodes, reads, read -> firstId + read % ids);
    long queries = database.takeQueryCount();
    show("%,d reads, %,d database queries", reads, queries);
    expect(traffic.foundNone(), "no unknown id was found");
    return queries;
  }

  void databaseGoesDown() throws Exception {
    say(
        "The 100 products of the front page live for 2 seconds. The database stops, and they expire.");
    Duration life = Duration.ofSeconds(2);
    var page = shop.caches("front-page", cache -> cache.timeToLive(life).build(database::find));
    Traffic.browse(page.get(0), 100);
    database.stop();
    Thread.sleep(life.plusMillis(200).toMillis());
    Traffic traffic = Traffic.lasting(page, Duration.ofSeconds(4), read -> 1 + read % 100);
    show("%s; none failed", traffic);
    expect(traffic.foundAll() && traffic.allFrom(BACKUP), "cache B answered every read");

    say("The database comes back, with a price that changed meanwhile.");
    database.restart();
    database.save(1, 15);
    double millis = await("the page is refreshed", () -> allQuote(page, 1, 15));
    show(
        "All nodes show the new price after %.1f s, with no call from the application",
        millis / 1e3);
  }

  void redisIsKilled() throws Exception {
    int newPrice = 12;
    say("Redis saves a snapshot and is killed. Customers read on, also products that no L1 holds.");
    redis.command("SAVE");
    redis.kill();
    Traffic traffic = Traffic.lasting(products, Duration.ofSeconds(5), read -> 1 + read % 2_000);
    show("%s; none failed", traffic);
    expect(traffic.foundAll() && traffic.from(L2) == 0, "the shop went on without Redis");
    expect(!shop.isWell(REDIS), "the nodes report the outage");
    show(
        "A price change still reaches all nodes, through Kafka, in %.1f ms", changePrice(newPrice));

    say("Redis restarts from the snapshot, which holds the old price.");
    redis.restart();
    double millis = await("all nodes use Redis again", () -> shop.isWell(REDIS));
    show("All nodes use Redis again after %.1f s", millis / 1e3);

    say("Node D joins with an empty L1, so it reads what Redis holds.");
    TieredCache<Long, Product> newcomer =
        shop.addNode().cache("products", Long.class, Product.class).build(database::find);
    await("the new node is ready", () -> shop.isWell(REDIS, BUS));
    Traffic visit = Traffic.browse(newcomer, POPULAR);
    show("%s", visit);
    expect(visit.from(L2) >= 0.99 * POPULAR, "the untouched records are hits again");
    expect(allQuote(List.of(newcomer), TEAPOT, newPrice), "the old price stayed away");
    show("It sees the new price: the change was replayed from Kafka");
  }

  void staleEntryIsFound() throws Exception {
    say(
        "Node A sets a price to 30 and tells the cache. A script then sets it to 25, and does not.");
    var audited =
        shop.caches(
            "audited-products", cache -> cache.originAuditsPerSecond(1).build(database::find));
    database.save(FORGOTTEN, 30);
    audited.get(0).put(FORGOTTEN, requireNonNull(database.find(FORGOTTEN)));
    database.save(FORGOTTEN, 25);
    TieredCache<Long, Product> nodeB = audited.get(1);
    expect(allQuote(List.of(nodeB), FORGOTTEN, 30), "the cache has the old price");
    KeyReport report = shop.node(1).inspector().key(nodeB, FORGOTTEN);
    show("A customer on node B still sees 30. The key's last change: %s", report.history().get(0));

    say("Node B's auditor checks one entry in use against the database each second, and logs:");
    double millis =
        await(
            "the auditor finds the stale entry",
            () -> nodeB.get(FORGOTTEN) != null && nodeB.stats().originAudits().stale() > 0);
    await("all nodes read the new price", () -> allQuote(audited, FORGOTTEN, 25));
    show("Found and evicted after %.1f s. All nodes now quote 25", millis / 1e3);
  }

  private static boolean allQuote(List<TieredCache<Long, Product>> nodes, long id, int price) {
    return nodes.stream()
        .map(node -> node.get(id))
        .allMatch(product -> product != null && product.price() == price);
  }
}
