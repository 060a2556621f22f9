package io.tieredcache.benchmarks.speed;

import static com.google.common.base.Preconditions.checkState;
import static io.tieredcache.benchmarks.speed.Metric.THROUGHPUT;

import com.github.benmanes.caffeine.cache.Caffeine;
import io.tieredcache.spring.TieredCacheAutoConfiguration;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntFunction;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.cache.caffeine.CaffeineCacheManager;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.data.redis.cache.RedisCacheConfiguration;
import org.springframework.data.redis.cache.RedisCacheManager;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.serializer.RedisSerializationContext.SerializationPair;
import org.springframework.data.redis.serializer.RedisSerializer;

/**
 * {@code @Cacheable} through a real proxy, beside Spring Data Redis's cache and Spring's Caffeine.
 */
final class SpringSuite implements Suite {
  private static final String REDIS = "spring-data-redis";
  private static final String CAFFEINE = "spring-caffeine";
  private static final int KEYS = 1 << 10;
  private static final Duration TIME_TO_LIVE = Duration.ofMinutes(10);

  /** Two threads only wait for Redis; many share Lettuce's connection, and get far more from it. */
  private static final int REDIS_CALLERS = 64;

  /** Reads one key through one of the cached methods. */
  private interface Method {
    String call(Articles articles, String key);
  }

  @Override
  public String name() {
    return "spring";
  }

  @Override
  public List<Row> rows() {
    return List.of(
        row("hit", "@Cacheable hit", Articles::find),
        row("hit-sync", "@Cacheable(sync = true) hit", Articles::findSync));
  }

  private static Row row(String name, String title, Method method) {
    return Row.named(name, title + " (Redis: " + REDIS_CALLERS + " callers)")
        .ours(trial -> localHits(trial, ours(trial), method))
        .peer(REDIS, trial -> redisHits(trial, method))
        .reference(CAFFEINE, trial -> localHits(trial, caffeine(trial), method))
        .target(Target.atLeast(10, THROUGHPUT))
        .target(Target.within(1.25, THROUGHPUT).of(CAFFEINE));
  }

  private static Measurement localHits(Trial trial, Articles articles, Method method)
      throws Exception {
    return checked(articles, trial.hits(filled(articles, method)));
  }

  private static Measurement redisHits(Trial trial, Method method) {
    Articles articles = redis(trial);
    IntFunction<String> read = filled(articles, method);
    return checked(
        articles,
        trial.drive(
            REDIS_CALLERS,
            call -> {
              var unused = read.apply((int) call);
            }));
  }

  /** The keys that are read are equal to the stored ones, not identical, as in an application. */
  private static IntFunction<String> filled(Articles articles, Method method) {
    String[] keys = new String[KEYS];
    for (int i = 0; i < KEYS; i++) {
      method.call(articles, "item-" + i);
      keys[i] = "item-" + i;
    }
    return number -> method.call(articles, keys[number & (KEYS - 1)]);
  }

  private static Measurement checked(Articles articles, Measurement measurement) {
    checkState(
        articles.runs() == KEYS, "the method ran %s times for %s keys", articles.runs(), KEYS);
    return measurement;
  }

  private static Articles ours(Trial trial) {
    return start(trial, Starter.class, trial.manager());
  }

  private static Articles caffeine(Trial trial) {
    CaffeineCacheManager caches = new CaffeineCacheManager();
    caches.setCaffeine(Caffeine.newBuilder().maximumSize(10_000).expireAfterWrite(TIME_TO_LIVE));
    return start(trial, Plain.class, caches);
  }

  private static Articles redis(Trial trial) {
    URI server = URI.create(trial.servers().redis());
    LettuceConnectionFactory connections =
        new LettuceConnectionFactory(server.getHost(), server.getPort());
    connections.start();
    trial.<AutoCloseable>closing(connections::destroy);
    RedisCacheConfiguration strings =
        RedisCacheConfiguration.defaultCacheConfig()
            .entryTtl(TIME_TO_LIVE)
            .serializeValuesWith(SerializationPair.fromSerializer(RedisSerializer.string()));
    return start(
        trial, Plain.class, RedisCacheManager.builder(connections).cacheDefaults(strings).build());
  }

  private static Articles start(Trial trial, Class<?> configuration, Object bean) {
    var context = trial.closing(new AnnotationConfigApplicationContext());
    context.getBeanFactory().registerSingleton("caches", bean);
    context.register(configuration, Articles.class);
    context.refresh();
    return context.getBean(Articles.class);
  }

  @ImportAutoConfiguration(TieredCacheAutoConfiguration.class)
  static class Starter {}

  @EnableCaching
  static class Plain {}

  static class Articles {
    private final String text = Shape.text(Shape.STANDARD.valueBytes());
    private final AtomicInteger runs = new AtomicInteger();

    @Cacheable("articles")
    public String find(String key) {
      runs.incrementAndGet();
      return text;
    }

    @Cacheable(cacheNames = "articles", sync = true)
    public String findSync(String key) {
      return find(key);
    }

    public int runs() {
      return runs.get();
    }
  }
}
