package io.tieredcache.benchmarks.speed;

import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import javax.cache.Cache;

/** Production traffic through JCache, beside Redisson's provider. */
final class JCacheSuite implements Suite {
  static final String REDISSON = "redisson";

  @Override
  public String name() {
    return "jcache";
  }

  @Override
  public String title() {
    return "Through JCache";
  }

  @Override
  public List<Row> rows() {
    return TrafficShape.TUNED.stream().map(JCacheSuite::row).toList();
  }

  private static Row row(TrafficShape shape) {
    return shape
        .row(" through JCache")
        .ours(trial -> Traffic.steady(trial, shape, behind(JCacheProvider.OURS)))
        .peer(REDISSON, trial -> Traffic.steady(trial, shape, behind(JCacheProvider.REDISSON)));
  }

  private static Traffic.Contender behind(JCacheProvider provider) {
    return (trial, loader) ->
        new Caller(
            provider.start(trial, String.class, String.class, Traffic.LOCAL_SIZE).apply("items"),
            loader);
  }

  /** The caller loads and puts a miss itself, which spares Redisson the locks of read-through. */
  private record Caller(Cache<String, String> cache, UnaryOperator<String> loader)
      implements Traffic.Client {
    @Override
    public String read(String key) {
      String value = cache.get(key);
      if (value == null) {
        value = loader.apply(key);
        cache.put(key, value);
      }
      return value;
    }

    @Override
    public void put(String key, String value) {
      cache.put(key, value);
    }

    @Override
    public void delete(String key) {
      cache.remove(key);
    }

    @Override
    public void fill(Map<String, String> entries) {
      cache.putAll(entries);
    }
  }
}
