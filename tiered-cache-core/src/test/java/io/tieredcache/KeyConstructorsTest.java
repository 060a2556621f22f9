package io.tieredcache;

import static org.assertj.core.api.Assertions.assertThat;

import io.tieredcache.internal.key.KeyCodec;
import io.tieredcache.internal.types.AllowedClasses;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A change arrives on an I/O thread, where the constructor of a user's key must not run. */
class KeyConstructorsTest {
  private static final Set<Thread> constructingThreads = ConcurrentHashMap.newKeySet();

  /** Its list makes it mutable, so the cache keeps copies of it. */
  record Basket(List<String> items) {
    Basket {
      constructingThreads.add(Thread.currentThread());
    }
  }

  @RegisterExtension final Nodes nodes = new Nodes();

  private static Basket basketOf(String item) {
    return new Basket(new ArrayList<>(List.of(item)));
  }

  @SuppressWarnings("unchecked")
  private CacheBuilder<Object, String> baskets(Class<?> keyType) {
    return nodes
        .start()
        .cache("baskets", (Class<Object>) keyType, String.class)
        .allowClasses(Basket.class);
  }

  @ParameterizedTest
  @ValueSource(classes = {Basket.class, Object.class})
  void aChangeReachesL1WithoutConstructingItsKey(Class<?> keyType) {
    TieredCache<Object, String> writer = baskets(keyType).build();
    TieredCache<Object, String> reader = baskets(keyType).build();
    assertThat(reader.get(basketOf("tea"), key -> "old")).isEqualTo("old");
    System.gc(); // Only L1 holds the key now.
    constructingThreads.clear();

    writer.put(basketOf("tea"), "new");
    writer.invalidate(basketOf("never read"));
    nodes.sync();

    assertThat(reader.get(basketOf("tea"))).isEqualTo("new");
    assertThat(constructingThreads).containsExactly(Thread.currentThread());
  }

  @Test
  void aListenersKeyIsConstructedOnItsThread() {
    Set<Thread> allowed = ConcurrentHashMap.newKeySet();
    allowed.add(Thread.currentThread());
    CompletableFuture<Object> heard = new CompletableFuture<>();
    TieredCache<Object, String> writer = baskets(Basket.class).build();
    baskets(Basket.class)
        .listener(
            event -> {
              allowed.add(Thread.currentThread());
              heard.complete(event.key());
            })
        .build();
    constructingThreads.clear();

    writer.invalidate(basketOf("tea"));
    nodes.sync();

    assertThat(heard).succeedsWithin(Nodes.PATIENCE).isEqualTo(basketOf("tea"));
    assertThat(constructingThreads).isSubsetOf(allowed);
  }

  @Test
  void commonUntypedKeysNeedNoIndex() {
    KeyCodec<Object> codec =
        KeyCodec.of(
            Object.class,
            AllowedClasses.of(getClass().getClassLoader(), List.of(), List.of(Basket.class)));
    assertThat(List.<Object>of("tea", 42, 42L, UUID.randomUUID()))
        .allMatch(key -> codec.isPlain(codec.encode(key)));
    assertThat(List.<Object>of(basketOf("tea"), List.of(basketOf("tea"))))
        .noneMatch(key -> codec.isPlain(codec.encode(key)));
  }
}
