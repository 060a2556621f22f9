package io.tieredcache;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.tieredcache.adapter.BuilderAccess;
import io.tieredcache.adapter.CacheAccess;
import io.tieredcache.adapter.EntryAccess;
import io.tieredcache.adapter.LockAccess;
import io.tieredcache.adapter.ManagerAccess;
import io.tieredcache.metrics.TieredCacheMetrics;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class UnwrapTest {
  @RegisterExtension final Nodes nodes = new Nodes();
  private final TieredCacheManager node = nodes.start(Nodes.Store.IN_PROCESS);

  @SuppressWarnings("unchecked")
  private static <T> T proxyOf(T target, Class<?> type) {
    return (T)
        Proxy.newProxyInstance(
            type.getClassLoader(),
            new Class<?>[] {type},
            (proxy, method, arguments) -> method.invoke(target, arguments));
  }

  @Test
  void adaptersWorkThroughProxies() {
    TieredCacheManager manager = proxyOf(node, TieredCacheManager.class);
    CacheBuilder<Integer, String> builder =
        proxyOf(manager.cache("rows", Integer.class, String.class), CacheBuilder.class);
    BuilderAccess.of(builder).keepBackupOnlyWithLoader();
    TieredCache<Integer, String> cache = proxyOf(builder.build(), TieredCache.class);

    assertThat(
            CacheAccess.of(cache)
                .fill(1, "tea", ManagerAccess.of(manager).fence(), Set.of())
                .join())
        .isTrue();
    assertThat(EntryAccess.of(cache).remainingLife(1)).isPositive();
    LockAccess.of(cache).lockAsync(List.of(1), 7, Duration.ofMinutes(1)).join();
    assertThat(cache.getIfPresent(1)).isNull();
    assertThat(manager.unwrap(TieredCacheManager.class)).isSameAs(node);
  }

  @Test
  void metricsWorkThroughAProxy() {
    SimpleMeterRegistry registry = new SimpleMeterRegistry();
    new TieredCacheMetrics(proxyOf(node, TieredCacheManager.class)).bindTo(registry);

    node.cache("rows", Integer.class, String.class).build().put(1, "tea");

    assertThat(registry.get("cache.puts").functionCounter().count()).isEqualTo(1);
  }

  @Test
  void anUnknownTypeIsNamed() {
    TieredCache<Integer, String> cache = node.cache("rows", Integer.class, String.class).build();
    assertThatThrownBy(() -> cache.unwrap(Runnable.class))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContaining("Runnable");
  }

  @Test
  void theBuilderIsFoundUnderAContextClassLoaderThatCannotSeeIt() {
    CompletableFuture<String> read =
        Nodes.inBackground(
            () -> {
              Thread.currentThread().setContextClassLoader(ClassLoader.getPlatformClassLoader());
              return nodes
                  .start(Nodes.Store.IN_PROCESS)
                  .cache("rows", Integer.class, String.class)
                  .build()
                  .get(1, key -> "tea");
            });
    assertThat(read).succeedsWithin(Nodes.PATIENCE).isEqualTo("tea");
  }
}
