package io.tieredcache.benchmarks.speed;

import static com.google.common.base.Preconditions.checkState;

import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntFunction;
import org.springframework.cache.annotation.Cacheable;

/**
 * {@code @Cacheable} through a real proxy, beside Spring Data Redis's cache and Spring's Caffeine.
 */
final class SpringHitSuite implements Suite {

  private static final String CAFFEINE = "spring-caffeine";
  private static final int KEYS = 1 << 10;
  private static final int LOCAL_SIZE = 10_000;

  /** Two threads only wait for Redis; many share Lettuce's connection, and get far more from it. */
  private static final int REDIS_CALLERS = 64;

  /** Reads one key through one of the cached methods. */
  private interface Method {
    String call(Articles articles, String key);
  }

  @Override
  public String name() {
    return "spring-hits";
  }

  @Override
  public String title() {
    return "Hits of @Cacheable";
  }

  @Override
  public List<Row> rows() {
    return List.of(
        row("hit", "@Cacheable hit", Articles::find),
        row("hit-sync", "@Cacheable(sync = true) hit", Articles::findSync));
  }

  private static Row row(String name, String title, Method method) {
    return Row.named(name, title + " (Redis: " + REDIS_CALLERS + " callers)")
        .ours(trial -> localHits(trial, SpringProvider.OURS, method))
        .peer(SpringSuite.REDIS, trial -> redisHits(trial, method))
        .reference(CAFFEINE, trial -> localHits(trial, SpringProvider.CAFFEINE, method));
  }

  private static Measurement localHits(Trial trial, SpringProvider provider, Method method)
      throws Exception {
    Articles articles = start(trial, provider);
    return checked(articles, trial.hits(filled(articles, method)));
  }

  private static Measurement redisHits(Trial trial, Method method) {
    Articles articles = start(trial, SpringProvider.REDIS);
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
      method.call(articles, Shape.STANDARD.key(i));
      keys[i] = Shape.STANDARD.key(i);
    }
    return number -> method.call(articles, keys[number & (KEYS - 1)]);
  }

  private static Measurement checked(Articles articles, Measurement measurement) {
    checkState(
        articles.runs() == KEYS, "the method ran %s times for %s keys", articles.runs(), KEYS);
    return measurement;
  }

  private static Articles start(Trial trial, SpringProvider provider) {
    var application = provider.application(trial, LOCAL_SIZE);
    application.register(Articles.class);
    application.refresh();
    return application.getBean(Articles.class);
  }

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
