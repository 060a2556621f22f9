package io.tieredcache.jcache;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tieredcache.Backup;
import io.tieredcache.TieredCache;
import io.tieredcache.TieredCacheManager;
import java.lang.management.ManagementFactory;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Date;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.stream.Stream;
import javax.cache.Cache;
import javax.cache.CacheException;
import javax.cache.CacheManager;
import javax.cache.Caching;
import javax.cache.configuration.MutableConfiguration;
import javax.cache.spi.CachingProvider;
import javax.management.ObjectName;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ProviderTest extends TwoNodes {

  @Test
  void theDocumentedWayWorksBesideRedissonsProvider() {
    assertThatThrownBy(Caching::getCachingProvider).hasMessageContaining("Multiple");

    // docs:start jcache-start
    CachingProvider provider = Caching.getCachingProvider(TieredCachingProvider.class.getName());
    Properties properties = new Properties();
    properties.setProperty("tieredcache.redis", "in-process");

    try (CacheManager manager = provider.getCacheManager(null, null, properties)) {
      Cache<Long, String> names =
          manager.createCache(
              "names", new MutableConfiguration<Long, String>().setTypes(Long.class, String.class));
      names.put(7L, "Lamp");
      assertThat(names.get(7L)).isEqualTo("Lamp");
    }
    // docs:end
  }

  @Test
  void extrasAreSetInCode() {
    CacheManager manager = nodeA;
    // docs:start jcache-extras
    TieredConfiguration<Long, String> configuration =
        new TieredConfiguration<Long, String>()
            .customize(cache -> cache.maximumSize(50_000).backup(Backup.permanent()))
            .setBloomSeeds(() -> Stream.of(7L, 8L));
    configuration.setTypes(Long.class, String.class);
    Cache<Long, String> names = manager.createCache("names", configuration);

    TieredCache<?, ?> tiered = names.unwrap(TieredCache.class);
    TieredCacheManager node = manager.unwrap(TieredCacheManager.class);
    // docs:end
    assertThat(node.caches()).contains(tiered);
    assertThat(tiered.rebuildBloomFilter()).succeedsWithin(Duration.ofMinutes(1));
  }

  @Test
  void theUriNamesAFileOfSettings(@TempDir Path folder) throws Exception {
    URI file =
        Files.writeString(
                folder.resolve("a.conf"), "tieredcache {redis=in-process, namespace=shop}")
            .toUri();
    try (CachingProvider provider = new TieredCachingProvider()) {
      assertThat(provider.getCacheManager(file, null).unwrap(TieredCacheManager.class).namespace())
          .isEqualTo("shop");
      assertThatThrownBy(() -> provider.getCacheManager(URI.create("classpath:gone.conf"), null))
          .isInstanceOf(CacheException.class)
          .hasMessageContaining("gone.conf");
      assertThatThrownBy(provider::getCacheManager)
          .isInstanceOf(CacheException.class)
          .hasMessageContaining("tieredcache.redis is not set");
    }
  }

  @Test
  @SuppressWarnings({"JavaUtilDate", "CollectionUndefinedEquality"}) // A mutable key.
  void nothingThatACallerHoldsCanAlterTheCache() {
    Cache<Date, List<Integer>> cache = nodeA.createCache(name, new MutableConfiguration<>());
    Date key = new Date(1);
    cache.put(key, new ArrayList<>(List.of(1)));

    cache.get(key).clear();
    cache.getAll(Set.of(key)).get(key).clear();
    cache.invoke(key, (entry, none) -> entry.getValue().add(2));
    for (Cache.Entry<Date, List<Integer>> entry : cache) {
      entry.getKey().setTime(2);
      entry.getValue().clear();
    }
    key.setTime(3);

    assertThat(cache.get(new Date(1))).containsExactly(1);
    assertThat(cache.iterator().next().getKey()).isEqualTo(new Date(1));
  }

  @Test
  void iterationCoversRedisWhateverL1Holds() {
    create(numbers().customize(cache -> cache.maximumSize(10)));
    Map<String, Integer> entries = new HashMap<>();
    for (int i = 0; i < 3_000; i++) {
      entries.put("k*" + i, i);
    }
    a.putAll(entries);

    Map<String, Integer> seen = new HashMap<>();
    b.forEach(entry -> seen.put(entry.getKey(), entry.getValue()));
    assertThat(seen).isEqualTo(entries);

    b.removeAll();
    sync();
    assertThat(a.iterator().hasNext()).isFalse();
  }

  @Test
  void closingKeepsTheSharedEntriesAndDestroyingClearsThem() {
    create(numbers());
    a.put("k", 1);

    a.close();
    assertThat(nodeA.createCache(name, numbers()).get("k")).isEqualTo(1);
    assertThat(b.get("k")).isEqualTo(1);
    nodeA.destroyCache(name);
    sync();

    assertThat(b.get("k")).isNull();
  }

  @Test
  void anyNameGetsABeanOfItsOwn() throws Exception {
    ObjectName beans = new ObjectName("javax.cache:type=CacheStatistics,Cache=a.b.c.,*");
    List<Cache<String, Integer>> caches =
        Stream.of("a,b=c*", "a:b\"c?")
            .map(odd -> nodeA.createCache(odd, numbers().setStatisticsEnabled(true)))
            .toList();

    assertThat(ManagementFactory.getPlatformMBeanServer().queryNames(beans, null)).hasSize(2);
    caches.forEach(Cache::close);
    assertThat(ManagementFactory.getPlatformMBeanServer().queryNames(beans, null)).isEmpty();
  }
}
