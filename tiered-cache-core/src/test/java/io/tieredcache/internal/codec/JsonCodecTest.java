package io.tieredcache.internal.codec;

import static io.tieredcache.internal.codec.Descriptions.describe;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import com.google.common.reflect.TypeToken;
import io.tieredcache.TieredCache;
import io.tieredcache.TieredCacheManager;
import io.tieredcache.internal.codec.Samples.Box;
import io.tieredcache.internal.codec.Samples.Node;
import io.tieredcache.internal.codec.Samples.Product;
import io.tieredcache.json.JsonCodec;
import io.tieredcache.spi.ValueCodec;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

class JsonCodecTest {
  private static final Type PRODUCTS = new TypeToken<List<Product>>() {}.getType();
  private static final String GOLDEN =
      "{\"type\":\"io.tieredcache.internal.codec.Samples$Product\",\"shape\":\"542ef1a4b06299b1\","
          + "\"value\":{\"id\":42,\"name\":\"kettle\",\"price\":19.90,\"color\":\"GREEN\","
          + "\"tags\":[\"a\",\"b\"]}}";

  @Test
  void theStoredFormatIsStable() throws Exception {
    assertThat(codec(Product.class).encode(Product.sample())).asString(UTF_8).isEqualTo(GOLDEN);
    assertThat(read(codec(Product.class), GOLDEN)).isEqualTo(Product.sample());
    assertThat(codec().format()).isEqualTo("json/1");
  }

  @Test
  void aCacheDeclaresItsValueType() {
    try (TieredCacheManager caches = TieredCacheManager.builder("json").build()) {
      TieredCache<Long, Tagged> cache =
          caches.cache("c", Long.class, Tagged.class).codec(new JsonCodec<>()).build();
      Tagged tagged = new Tagged();
      tagged.tags = new LinkedHashSet<>(List.of("z", "a"));

      cache.put(1L, tagged);

      assertThat(describe(cache.get(1L))).isEqualTo(describe(tagged));
      assertThat(cache.get(1L)).isNotSameAs(tagged);
    }
  }

  @Test
  void aValueIsWrittenAsTheDeclaredTypeThatKeepsIt() throws Exception {
    Type longs = new TypeToken<List<Long>>() {}.getType();
    ValueCodec<Object> writer = codec(Object.class, longs, PRODUCTS, long.class);
    ValueCodec<Object> reader = codec(long.class, PRODUCTS, longs, Object.class);

    for (Object value : List.of(List.of(Product.sample()), List.of(1L), 1L, "text")) {
      assertThat(read(reader, new String(writer.encode(value), UTF_8))).isEqualTo(value);
    }
  }

  @Test
  void anotherTypeOrShapeIsAMiss() throws Exception {
    ValueCodec<Object> untyped = codec(Object.class);

    assertThatIllegalArgumentException().isThrownBy(() -> read(untyped, GOLDEN));
    untyped.encode(Product.sample());
    assertThat(read(untyped, GOLDEN)).isEqualTo(Product.sample());
    assertThatIllegalArgumentException()
        .isThrownBy(() -> read(untyped, GOLDEN.replace("542e", "0000")))
        .withMessageContaining("another version");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> read(untyped, GOLDEN.replace("42,", "\"s3cret\",")))
        .withMessageNotContaining("s3cret")
        .withNoCause();
  }

  @Test
  void whatJsonWouldAlterIsRefused() {
    Node cycle = new Node();
    cycle.next = new ArrayList<>(List.of(cycle));

    assertThatIllegalArgumentException()
        .isThrownBy(() -> codec(Box.class).encode(new Box(1L)))
        .withMessageContainingAll("Box", "altered", "Declare the exact types");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> codec(Node.class).encode(cycle))
        .withMessageContaining("cycle");
  }

  private static ValueCodec<Object> codec(Type... declared) {
    ValueCodec<Object> codec = new JsonCodec<>();
    List.of(declared).forEach(codec::declare);
    return codec;
  }

  private static Object read(ValueCodec<Object> codec, String json) throws Exception {
    byte[] record = ("abc" + json + "de").getBytes(UTF_8);
    return codec.decode(record, 3, record.length - 5);
  }

  static final class Tagged {
    Set<String> tags;

    public int getCount() {
      return tags.size();
    }
  }
}
