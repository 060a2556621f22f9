package io.tieredcache.spring.internal.compat;

import com.google.common.collect.ImmutableList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.util.ClassUtils;

/** A type that an application may not have, under the names that Boot 4 and Boot 3 give it. */
public enum OptionalType {
  CACHES_ENDPOINT(
      "org.springframework.boot.cache.actuate.endpoint.CachesEndpoint",
      "org.springframework.boot.actuate.cache.CachesEndpoint"),
  REDIS_DETAILS(
      "org.springframework.boot.data.redis.autoconfigure.DataRedisConnectionDetails",
      "org.springframework.boot.autoconfigure.data.redis.RedisConnectionDetails",
      RedisContainerDetails.class.getName()),
  REDIS_CONTAINER(
      "com.redis.testcontainers.RedisContainer", "com.redis.testcontainers.RedisStackContainer"),
  KAFKA_DETAILS(
      "org.springframework.boot.kafka.autoconfigure.KafkaConnectionDetails",
      "org.springframework.boot.autoconfigure.kafka.KafkaConnectionDetails"),
  KAFKA_SSL_ENGINE_FACTORY(
      "org.springframework.boot.kafka.autoconfigure.SslBundleSslEngineFactory",
      "org.springframework.boot.autoconfigure.kafka.SslBundleSslEngineFactory"),
  JCACHE_CUSTOMIZER(
      "org.springframework.boot.cache.autoconfigure.JCacheManagerCustomizer",
      "org.springframework.boot.autoconfigure.cache.JCacheManagerCustomizer"),
  OTHER_PROVIDERS_CONFIGURATION(
      "org.springframework.boot.cache.autoconfigure.CacheManagerCustomizer",
      "org.springframework.boot.autoconfigure.cache.CacheManagerCustomizer",
      "org.springframework.boot.cache.autoconfigure.RedisCacheManagerBuilderCustomizer",
      "org.springframework.boot.autoconfigure.cache.RedisCacheManagerBuilderCustomizer",
      "org.springframework.data.redis.cache.RedisCacheConfiguration",
      "com.github.benmanes.caffeine.cache.Caffeine",
      "com.github.benmanes.caffeine.cache.CaffeineSpec"),
  SPRING_DATA_REDIS("org.springframework.data.redis.cache.RedisCacheManager");

  private final ImmutableList<String> names;

  OptionalType(String... names) {
    this.names = ImmutableList.copyOf(names);
  }

  public Stream<Class<?>> classes(@Nullable ClassLoader loader) {
    return names.stream()
        .filter(name -> ClassUtils.isPresent(name, loader))
        .map(name -> ClassUtils.resolveClassName(name, loader));
  }

  public boolean isPresent(@Nullable ClassLoader loader) {
    return classes(loader).findAny().isPresent();
  }

  /** Returns the names of the beans of this type, without creating any. */
  public List<String> beanNames(ConfigurableListableBeanFactory beans) {
    return classes(beans.getBeanClassLoader())
        .flatMap(type -> Stream.of(beans.getBeanNamesForType(type, true, false)))
        .toList();
  }
}
