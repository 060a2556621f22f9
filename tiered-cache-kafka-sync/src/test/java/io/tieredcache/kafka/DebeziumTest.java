package io.tieredcache.kafka;

import static io.tieredcache.kafka.CapturedRecord.bytes;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.tieredcache.BloomGuard;
import io.tieredcache.StoreException;
import io.tieredcache.TieredCache;
import io.tieredcache.TieredCacheManager;
import io.tieredcache.spi.Row;
import io.tieredcache.spi.RowChange;
import io.tieredcache.spi.RowSource;
import io.tieredcache.testkit.KafkaServer;
import io.tieredcache.testkit.RedisServer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Follows real topics from real nodes, and runs the examples of docs/debezium.md. */
class DebeziumTest {
  private static final List<CapturedRecord> PRODUCTS = CapturedRecord.of("products", false);
  private static final List<CapturedRecord> LINES = CapturedRecord.of("lines", true);

  record Seat(long hall, String place) {}

  private final KafkaServer kafka = KafkaServer.shared();
  private final String brokers = kafka.bootstrapServers();
  private final String redisUri = RedisServer.shared().uri();
  private final String prefix = UUID.randomUUID().toString();
  private final List<TieredCacheManager> nodes = new ArrayList<>();
  private final Producer<byte[], byte[]> producer =
      new KafkaProducer<>(
          Map.of("bootstrap.servers", brokers, "enable.idempotence", false, "linger.ms", 0),
          new ByteArraySerializer(),
          new ByteArraySerializer());

  @AfterEach
  void close() {
    nodes.forEach(TieredCacheManager::close);
    producer.close();
  }

  private DebeziumSource sourceOf(String table) {
    kafka.createTopic(prefix + "." + table, 1);
    return DebeziumSource.create(
        Map.of("bootstrap.servers", brokers, "request.timeout.ms", 20_000), prefix + ".*");
  }

  private TieredCacheManager node(RowSource source) {
    TieredCacheManager node =
        TieredCacheManager.builder(prefix)
            .redis(redisUri)
            .redisTimeout(Duration.ofSeconds(10))
            .rowSource(source)
            .build();
    nodes.add(node);
    return node;
  }

  private void send(String table, CapturedRecord... records) {
    for (CapturedRecord each : records) {
      producer.send(
          new ProducerRecord<>(prefix + "." + table, bytes(each.key()), bytes(each.value())));
    }
    producer.flush();
  }

  private static ConditionFactory patiently() {
    return Awaitility.await().pollInterval(Duration.ofMillis(10)).atMost(Duration.ofSeconds(90));
  }

  private static void await(Callable<Boolean> condition) {
    patiently().until(condition);
  }

  private static void awaitStart(TieredCacheManager node) {
    await(() -> node.health().isHealthy());
  }

  private static Set<Long> keysIn(TieredCache<Long, String> cache, Long... keys) {
    return cache.getAllPresent(List.of(keys)).keySet();
  }

  @Test
  void aMisspeltTableIsNamedWithItsTopic() {
    LogTap log = new LogTap();

    node(sourceOf("products")).cache("a", Long.class, String.class).followTable("prodcts").build();

    await(() -> log.linesWith(prefix + ".products").anyMatch(line -> line.contains("prodcts")));
  }

  @Test
  void anUpdateByAScriptInvalidates() {
    kafka.createTopic("shop.public.products", 1);
    Map<Long, String> database = new ConcurrentHashMap<>(Map.of(4L, "Lamp"));
    // docs:start debezium
    TieredCacheManager caches =
        TieredCacheManager.builder("shop")
            .redis(redisUri)
            .rowSource(DebeziumSource.create(brokers, "shop.public.*"))
            .build();
    TieredCache<Long, String> names =
        caches
            .cache("names", Long.class, String.class)
            .followKey("products", "id")
            .build(database::get);
    // docs:end
    nodes.add(caches);
    // docs:start debezium-mappings
    caches
        .cache("seats", Seat.class, String.class)
        .followKey(
            "seats", row -> new Seat(row.get("hall", long.class), row.get("place", String.class)))
        .build();
    TieredCache<String, Long[]> searches =
        caches
            .cache("searches", String.class, Long[].class)
            .tags((query, ids) -> Stream.of(ids).map(id -> "product:" + id).toList())
            .followTag("products", "product:{id}")
            .followTable("synonyms")
            .build();
    // docs:end
    awaitStart(caches);
    assertThat(names.get(4L)).isEqualTo("Lamp");
    // The example has the default Redis timeout, which a busy machine can exceed.
    patiently()
        .ignoreException(StoreException.class)
        .untilAsserted(() -> searches.put("lamps", new Long[] {4L}));

    database.put(4L, "Desk lamp");
    CapturedRecord update = PRODUCTS.get(4);
    producer.send(new ProducerRecord<>(update.topic(), bytes(update.key()), bytes(update.value())));

    await(() -> names.get(4L).equals("Desk lamp") && searches.getIfPresent("lamps") == null);
  }

  @Test
  void aSuccessorGoesOnWhereTheWorkingNodeLeftOff() {
    RowSource source = sourceOf("products");
    TieredCacheManager first = node(source);
    first.cache("c", Long.class, String.class).followKey("products", "id").build();
    awaitStart(first);
    TieredCacheManager second = node(source);
    TieredCache<Long, String> cache =
        second.cache("c", Long.class, String.class).followKey("products", "id").build();
    awaitStart(second);
    cache.putAll(Map.of(1L, "old", 2L, "old", 4L, "old"));

    send("products", PRODUCTS.get(4));
    await(() -> cache.getIfPresent(4L) == null);
    first.close();
    send("products", PRODUCTS.get(8), PRODUCTS.get(9));

    await(() -> cache.getIfPresent(1L) == null);
    assertThat(keysIn(cache, 1L, 2L, 4L)).containsOnly(2L);
  }

  @Test
  void anInsertReachesTheBloomGuard() {
    TieredCacheManager node = node(sourceOf("products"));
    TieredCache<Long, String> cache =
        node.cache("c", Long.class, String.class)
            .followKey("products", "id")
            .bloomGuard(BloomGuard.of(1_000, () -> Stream.of(1L)))
            .build(id -> "found");
    awaitStart(node);
    cache.rebuildBloomFilter().join();
    assertThat(cache.get(4L)).isNull();

    send("products", PRODUCTS.get(3));

    await(() -> "found".equals(cache.get(4L)));
    assertThat(cache.get(5L)).isNull();
  }

  @Test
  void aTombstoneCountsOnlyWithoutItsDelete() {
    TieredCacheManager node = node(sourceOf("lines").withWholeRows("public.lin*"));
    TieredCache<Long, String> orders =
        node.cache("c", Long.class, String.class).followKey("lines", "order_id").build();
    awaitStart(node);
    orders.putAll(Map.of(100L, "old", 101L, "old", 102L, "old"));

    send("lines", LINES.get(2), LINES.get(3), LINES.get(1));
    await(() -> node.stats().rowChanges() >= 2);
    assertThat(keysIn(orders, 100L, 101L, 102L)).containsOnly(102L);
    send("lines", LINES.get(3));

    await(() -> node.stats().untraceableRowClears() >= 1 && keysIn(orders, 102L).isEmpty());
  }

  @Test
  void anUnreadableRecordClearsAndNoValueIsLogged() {
    LogTap log = new LogTap();
    TieredCacheManager node = node(sourceOf("products"));
    TieredCache<Long, String> cache =
        node.cache("c", Long.class, String.class)
            .followKey("products", row -> Long.valueOf(row.get("name", String.class)))
            .build();
    awaitStart(node);
    cache.put(9L, "old");

    send("products", new CapturedRecord("", "null", "{\"card\": hunter2}"));
    await(() -> node.stats().unreadableRowEvents() >= 1);
    assertThat(keysIn(cache, 9L)).isEmpty();
    send("products", PRODUCTS.get(3).replacing("\"d\"", "\"hunter2\""));
    await(() -> node.stats().rowChanges() >= 1);

    assertThat(log.linesWith("offset 0 of " + prefix)).isNotEmpty();
    assertThat(log.linesWith("products key by a function")).isNotEmpty();
    assertThat(log.linesWith("hunter2")).isEmpty();
  }

  @Test
  void aDecoderReadsOtherFormatsAndARecreatedTopicHasAnotherName() {
    // docs:start debezium-decoder
    RowDecoder idsAsText =
        (topic, key, value) -> {
          Row row = Row.of(Map.of("id", new String(key, UTF_8)));
          return List.of(new RowChange(topic, row, row, 0));
        };
    // docs:end
    ClassLoader loader = Thread.currentThread().getContextClassLoader();
    try (RowSource.Reader reader = sourceOf("products").withDecoder(idsAsText).open()) {
      send("products", new CapturedRecord("", "42", "anything"));
      String partition = reader.extents().keySet().iterator().next();
      reader.seek(Map.of(partition, 0L));
      List<RowSource.Entry> entries = new ArrayList<>();
      while (entries.isEmpty()) {
        entries.addAll(reader.read(Duration.ofSeconds(1)).entries());
      }
      assertThat(entries.get(0).changes().get(0).after().get("id", Long.class)).isEqualTo(42);

      kafka.deleteTopic(prefix + ".products");
      kafka.createTopic(prefix + ".products", 1);

      // The broker learns of both a little later, and may know no such topic in between.
      patiently()
          .pollInSameThread()
          .ignoreExceptions()
          .untilAsserted(
              () -> assertThat(reader.extents()).hasSize(1).doesNotContainKey(partition));
    } finally {
      Thread.currentThread().setContextClassLoader(loader);
    }
  }

  @Test
  void mistakesAreNamed() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> DebeziumSource.create(brokers))
        .withMessageContaining("at least one topic");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> DebeziumSource.create(brokers, "shop\\.(a|b)"))
        .withMessageContaining("shop\\.(a|b)");
    try (TieredCacheManager plain = TieredCacheManager.builder(prefix).redis(redisUri).build()) {
      assertThatIllegalArgumentException()
          .isThrownBy(() -> plain.cache("c", Long.class, String.class).followTable("t").build())
          .withMessageContaining("no rowSource");
      assertThat(plain.caches()).isEmpty();
    }
  }
}
