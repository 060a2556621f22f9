package io.tieredcache.benchmarks.speed;

import com.github.benmanes.caffeine.cache.Caffeine;
import io.tieredcache.benchmarks.peers.Node;
import io.tieredcache.spring.TieredCacheAutoConfiguration;
import java.net.URI;
import java.util.Map;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.cache.caffeine.CaffeineCacheManager;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.core.env.MapPropertySource;
import org.springframework.data.redis.cache.RedisCacheConfiguration;
import org.springframework.data.redis.cache.RedisCacheManager;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.serializer.RedisSerializationContext.SerializationPair;
import org.springframework.data.redis.serializer.RedisSerializer;

/** What stands behind Spring's cache annotations. */
enum SpringProvider {
  OURS,
  /** Spring Data Redis on Lettuce, with values as plain text. It has no L1. */
  REDIS,
  CAFFEINE;

  /** Returns an application with caching on, for the caller to add its beans to and refresh. */
  AnnotationConfigApplicationContext application(Trial trial, int localSize) {
    Object caches =
        switch (this) {
          case OURS -> trial.manager();
          case REDIS -> redis(trial);
          case CAFFEINE -> caffeine(localSize);
        };
    var context = trial.closing(new AnnotationConfigApplicationContext());
    Map<String, Object> settings =
        Map.ofEntries(
            Map.entry("tieredcache.defaults.maximum-size", localSize),
            Map.entry("tieredcache.defaults.time-to-live", Node.TIME_TO_LIVE.toString()));
    context.getEnvironment().getPropertySources().addFirst(new MapPropertySource("row", settings));
    context.getBeanFactory().registerSingleton("caches", caches);
    context.register(this == OURS ? Starter.class : Plain.class);
    return context;
  }

  private static CacheManager caffeine(int size) {
    CaffeineCacheManager caches = new CaffeineCacheManager();
    caches.setCaffeine(Caffeine.newBuilder().maximumSize(size).expireAfterWrite(Node.TIME_TO_LIVE));
    return caches;
  }

  private static CacheManager redis(Trial trial) {
    URI server = URI.create(trial.servers().redis());
    LettuceConnectionFactory connections =
        new LettuceConnectionFactory(server.getHost(), server.getPort());
    connections.start();
    trial.<AutoCloseable>closing(connections::destroy);
    RedisCacheConfiguration strings =
        RedisCacheConfiguration.defaultCacheConfig()
            .entryTtl(Node.TIME_TO_LIVE)
            .serializeValuesWith(SerializationPair.fromSerializer(RedisSerializer.string()));
    return RedisCacheManager.builder(connections).cacheDefaults(strings).build();
  }

  @ImportAutoConfiguration(TieredCacheAutoConfiguration.class)
  static class Starter {}

  @EnableCaching
  static class Plain {}
}
