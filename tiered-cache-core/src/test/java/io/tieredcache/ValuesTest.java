package io.tieredcache;

import static io.tieredcache.Nodes.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.tieredcache.Lookup.Source;
import io.tieredcache.Nodes.Store;
import io.tieredcache.json.JsonCodec;
import io.tieredcache.spi.ValueCodec;
import io.tieredcache.testkit.RedisServer;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/** What readers get, on the node that stored a value and on another. */
class ValuesTest {
  record Product(long id, String name) {}

  record RenamedProduct(long id, String title) {}

  record Sku(String shop, Source kind, LocalDate day) {}

  static final class Basket {
    final List<String> items = new ArrayList<>();
  }

  @RegisterExtension final Nodes nodes = new Nodes();

  @ParameterizedTest
  @EnumSource(Style.class)
  void aCallerCannotAlterWhatOthersRead(Style style) {
    Database<Long, Basket> database = new Database<>();
    database.set(2L, new Basket());
    var cache =
        style.build(nodes.start(Store.IN_PROCESS).cache("c", Long.class, Basket.class), database);
    Basket stored = new Basket();
    style.put(cache, 1L, stored);

    stored.items.add("by the writer");
    style.get(cache, 1L).items.add("by a reader");
    style.get(cache, 2L).items.add("by the caller that loaded");

    assertThat(style.get(cache, 1L).items).isEmpty();
    assertThat(style.get(cache, 2L).items).isEmpty();
  }

  @Test
  void callersThatShareALoadGetACopyEach() {
    var cache = nodes.start(Store.IN_PROCESS).cache("c", Long.class, Basket.class).build().async();
    CompletableFuture<Basket> load = new CompletableFuture<>();
    var first = cache.get(1L, key -> load);
    var second = cache.get(1L, key -> load);

    load.complete(new Basket());

    assertThat(first.join()).isNotSameAs(second.join());
  }

  @Test
  void immutableValuesAreSharedAndOthersOnRequest() {
    TieredCacheManager node = nodes.start(Store.IN_PROCESS);
    var products = node.cache("products", Long.class, Product.class).build();
    var baskets = node.cache("baskets", Long.class, Basket.class).shareValues().build();
    Product product = new Product(1, "tea");
    Basket basket = new Basket();
    products.put(1L, product);
    baskets.put(1L, basket);

    assertThat(products.get(1L)).isSameAs(product);
    assertThat(baskets.get(1L)).isSameAs(basket);
  }

  @Test
  void changingAKeyLaterDoesNotDisturbTheCache() {
    var cache = nodes.start(Store.IN_PROCESS).cache("c", Object.class, String.class).build();
    List<String> key = new ArrayList<>(List.of("a"));
    cache.put(key, "value");

    key.add("b");

    assertThat(cache.get(key)).isNull();
    assertThat(cache.lookup(List.of("a")).source()).isEqualTo(Source.L1);
  }

  @Test
  void anotherNodeGetsAnEqualValueOfAGenericTypeUnderARecordKey() {
    ValueType<Map<String, List<Product>>> type = new ValueType<>() {};
    var a = nodes.start().cache("c", Sku.class, type).build();
    var b = nodes.start().cache("c", Sku.class, type).build();
    Sku key = new Sku("north", Source.L2, LocalDate.of(2020, 2, 29));
    Map<String, List<Product>> value = Map.of("new", List.of(new Product(1, "tea")));

    a.put(key, value);
    assertThat(b.get(key)).isEqualTo(value);
    a.invalidate(key);
    nodes.sync();
    assertThat(b.get(key)).isNull();
  }

  @Test
  void anUndeclaredClassIsAMissUntilTheNodeHasStoredOne() {
    var writer = nodes.start().cache("c", Long.class, Object.class).build();
    var reader = nodes.start().cache("c", Long.class, Object.class).build();
    writer.put(1L, new Product(1, "tea"));
    writer.put(2L, new Product(2, "milk"));

    assertThat(reader.get(1L)).isNull();
    assertThat(reader.stats().unreadableRecords()).isOne();
    assertThat(reader.get(3L, key -> new Product(3, "rum"))).isEqualTo(new Product(3, "rum"));
    assertThat(reader.get(2L)).isEqualTo(new Product(2, "milk"));
  }

  @Test
  void aLongKeyIsSharedAndInvalidatedAcrossNodes() {
    var writing = nodes.start();
    var reading = nodes.start();
    var writer = writing.cache("c", Object.class, String.class).build();
    var reader = reading.cache("c", Object.class, String.class).build();
    List<Long> ids = LongStream.range(0, 2_000).boxed().toList();

    writer.put(new ArrayList<>(ids), "old");
    assertThat(reader.get(new ArrayList<>(ids))).isEqualTo("old");
    assertThat(reader.get(ids.subList(1, 2_000))).isNull();
    System.gc();
    writer.invalidate(ids);
    reading.sync();

    assertThat(reader.get(ids)).isNull();
  }

  @Test
  void aCustomCodecWritesThePayload() {
    ValueCodec<Product> csv =
        new ValueCodec<>() {
          @Override
          public byte[] encode(Product value) {
            return (value.id() + "," + value.name()).getBytes(UTF_8);
          }

          @Override
          public Product decode(byte[] bytes, int offset, int length) {
            String[] fields = new String(bytes, offset, length, UTF_8).split(",", 2);
            return new Product(Long.parseLong(fields[0]), fields[1]);
          }

          @Override
          public String format() {
            return "csv/1";
          }
        };
    nodes
        .start()
        .cache("c", Long.class, Product.class)
        .codec(csv)
        .build()
        .put(1L, new Product(1, "tea"));

    assertThat(RedisServer.shared().command("GETRANGE", nodes.recordKey("c", 1), "29", "-1"))
        .isEqualTo("1,tea");
    assertThat(nodes.start().cache("c", Long.class, Product.class).codec(csv).build().get(1L))
        .isEqualTo(new Product(1, "tea"));
  }

  @Test
  void anotherShapeIsAMissAndChangesReachBothVersions() {
    var before = nodes.start().cache("c", Long.class, Product.class).build();
    var after = nodes.start().cache("c", Long.class, RenamedProduct.class).build();
    before.put(1L, new Product(1, "tea"));
    nodes.sync();

    assertThat(after.get(1L, id -> new RenamedProduct(id, "tea")).title()).isEqualTo("tea");
    assertThat(after.stats().unreadableRecords()).isOne();
    assertThat(before.get(1L)).isEqualTo(new Product(1, "tea"));

    after.invalidate(1L);
    nodes.sync();
    assertThat(before.get(1L)).isNull();
  }

  @Test
  void aCorruptRecordIsACountedMissThatALoadRepairs() {
    var writer = nodes.start().cache("c", Long.class, String.class).build();
    var reader = nodes.start().cache("c", Long.class, String.class).build(key -> "loaded");
    List<Consumer<String>> damages =
        List.of(
            key -> RedisServer.shared().command("SETRANGE", key, "30", "X"),
            key -> RedisServer.shared().command("SETRANGE", key, "0", "\2"),
            key -> RedisServer.shared().command("APPEND", key, "more"),
            key -> RedisServer.shared().command("SET", key, "no record"),
            key ->
                RedisServer.shared()
                    .command(
                        "EVAL",
                        "redis.call('SET', KEYS[1], redis.call('GETRANGE', KEYS[1], 0, 22))",
                        "1",
                        key));

    long key = 0;
    for (Consumer<String> damage : damages) {
      writer.put(++key, "value");
      damage.accept(nodes.recordKey("c", key));

      assertThat(reader.get(key)).isEqualTo("loaded");
      assertThat(reader.stats().unreadableRecords()).isEqualTo(key);
      assertThat(RedisServer.shared().command("GETRANGE", nodes.recordKey("c", key), "29", "-1"))
          .isEqualTo("loaded");
    }
  }

  @Test
  void aRedisKeyOfAnotherTypeIsAMiss() {
    var cache = nodes.start().cache("c", Long.class, String.class).build(key -> "loaded");
    RedisServer.shared().command("RPUSH", nodes.recordKey("c", 1), "element");

    assertThat(cache.get(1L)).isEqualTo("loaded");
  }

  static Stream<UnaryOperator<CacheBuilder<Long, String>>> boundsOfTen() {
    return Stream.of(
        builder -> builder.maximumSize(10),
        builder -> builder.maximumWeight(10 * 109),
        builder -> builder.maximumWeight(20).weigher((key, value) -> 2));
  }

  @ParameterizedTest
  @MethodSource("boundsOfTen")
  void l1KeepsToItsBoundAndL2HoldsTheRest(UnaryOperator<CacheBuilder<Long, String>> bound) {
    var cache =
        bound.apply(nodes.start(Store.IN_PROCESS).cache("c", Long.class, String.class)).build();
    List<Long> keys = LongStream.range(0, 200).boxed().toList();
    keys.forEach(key -> cache.put(key, "x".repeat(100)));

    eventually(() -> assertThat(cache.stats().size()).isEqualTo(10));
    eventually(() -> assertThat(cache.stats().evictions()).isEqualTo(190));
    assertThat(cache.getAll(keys)).hasSize(200);
  }

  @Test
  void aFloodOfUnknownKeysEvictsNoValue() {
    var cache =
        nodes
            .start(Store.IN_PROCESS)
            .cache("c", Long.class, String.class)
            .maximumSize(10)
            .build(key -> null);
    cache.put(-1L, "value");

    LongStream.range(0, 1_000).forEach(cache::get);

    assertThat(cache.lookup(-1L).source()).isEqualTo(Source.L1);
    assertThat(cache.stats().evictions()).isZero();
  }

  sealed interface Payment permits Card {}

  record Card(String number) implements Payment {}

  @Test
  void jsonReadsSealedSubtypesAndAllowedClassesBeforeStoringOne() {
    TieredCacheManager writer = nodes.start();
    TieredCacheManager reader = nodes.start();
    writer
        .cache("sealed", Long.class, Payment.class)
        .codec(new JsonCodec<>())
        .build()
        .put(1L, new Card("4"));
    writer
        .cache("any", Long.class, Object.class)
        .codec(new JsonCodec<>())
        .build()
        .put(1L, new Card("4"));

    var sealed = reader.cache("sealed", Long.class, Payment.class).codec(new JsonCodec<>()).build();
    var any =
        reader
            .cache("any", Long.class, Object.class)
            .codec(new JsonCodec<>())
            .allowClasses(Card.class)
            .build();

    assertThat(sealed.get(1L)).isEqualTo(new Card("4"));
    assertThat(any.get(1L)).isEqualTo(new Card("4"));
  }
}
