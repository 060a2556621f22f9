package io.tieredcache.benchmarks.chaos;

import io.tieredcache.TieredCacheManager;
import io.tieredcache.benchmarks.chaos.Entry.Outcome;
import io.tieredcache.spring.TieredCacheAutoConfiguration;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.cache.annotation.CacheConfig;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.CachePut;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;

/** Spring's cache annotations, through a real proxy and the starter. */
record SpringCalls(Service service) implements Calls {

  static SpringCalls on(TieredCacheManager node, Loaders loaders) {
    var application = new AnnotationConfigApplicationContext();
    application.getBeanFactory().registerSingleton("caches", node);
    application.register(Starter.class);
    application.registerBean(Service.class, () -> new Service(loaders));
    application.refresh();
    return new SpringCalls(application.getBean(Service.class));
  }

  @Override
  public Answer get(int key, RandomGenerator random) {
    return new Answer(random.nextBoolean() ? service.find(key) : service.findOnce(key), Outcome.OK);
  }

  @Override
  public void putAll(Map<Integer, String> rows, RandomGenerator random) {
    rows.forEach((key, value) -> putFenced(key, () -> value, random));
  }

  @Override
  public void putFenced(int key, Supplier<@Nullable String> commit, RandomGenerator random) {
    service.save(key, commit);
  }

  @Override
  public void invalidateAll(Set<Integer> keys, RandomGenerator random) {
    keys.forEach(service::evict);
  }

  @ImportAutoConfiguration(TieredCacheAutoConfiguration.class)
  static class Starter {}

  @CacheConfig(cacheNames = "spring")
  static class Service {
    private final Loaders loaders;

    Service(Loaders loaders) {
      this.loaders = loaders;
    }

    @Cacheable
    public @Nullable String find(int key) {
      return loaders.loadUnchecked(key);
    }

    @Cacheable(sync = true)
    public @Nullable String findOnce(int key) {
      return loaders.loadUnchecked(key);
    }

    @CachePut(key = "#p0")
    public @Nullable String save(int key, Supplier<@Nullable String> commit) {
      return commit.get();
    }

    @CacheEvict
    public void evict(int key) {}
  }
}
