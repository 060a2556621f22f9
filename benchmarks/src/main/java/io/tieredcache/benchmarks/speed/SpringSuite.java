package io.tieredcache.benchmarks.speed;

import static com.google.common.base.Preconditions.checkState;

import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.CachePut;
import org.springframework.cache.annotation.Cacheable;

/** Spring's annotations through a real proxy, beside Spring Data Redis's cache. */
final class SpringSuite implements Suite {
  static final String REDIS = "spring-data-redis";

  @Override
  public String name() {
    return "spring";
  }

  @Override
  public String title() {
    return "Through Spring's annotations";
  }

  @Override
  public List<Row> rows() {
    List<Row> rows = new ArrayList<>();
    for (TrafficShape shape : TrafficShape.TUNED) {
      rows.add(
          shape
              .row(" through Spring")
              .ours(trial -> Traffic.steady(trial, shape, behind(SpringProvider.OURS)))
              .peer(REDIS, trial -> Traffic.steady(trial, shape, behind(SpringProvider.REDIS))));
    }
    rows.add(
        Row.named("put-1", "@CachePut, 1 caller")
            .ours(trial -> lonePuts(trial, SpringProvider.OURS))
            .peer(REDIS, trial -> lonePuts(trial, SpringProvider.REDIS)));
    return rows;
  }

  private static Measurement lonePuts(Trial trial, SpringProvider provider) {
    Shape<String> shape = Shape.STANDARD;
    String text = Shape.text(shape.valueBytes());
    Traffic.Client client = behind(provider).open(trial, key -> "loaded");
    Measurement measurement =
        trial.drive(1, number -> client.put(shape.key(number % shape.keys()), text));
    checkState(text.equals(client.read(shape.key(0))), "the put was not stored");
    return measurement;
  }

  private static Traffic.Contender behind(SpringProvider provider) {
    return (trial, loader) -> {
      var application = provider.application(trial, Traffic.LOCAL_SIZE);
      application.registerBean(Service.class, () -> new Service(loader));
      application.refresh();
      return new Caller(application.getBean(Service.class));
    };
  }

  static class Service {
    private final UnaryOperator<String> loader;

    Service(UnaryOperator<String> loader) {
      this.loader = loader;
    }

    @Cacheable("items")
    public String find(String key) {
      return loader.apply(key);
    }

    @CachePut(cacheNames = "items", key = "#p0")
    public String save(String key, String value) {
      return value;
    }

    @CacheEvict("items")
    public void delete(String key) {}
  }

  private record Caller(Service service) implements Traffic.Client {
    @Override
    public String read(String key) {
      return service.find(key);
    }

    @Override
    public void put(String key, String value) {
      service.save(key, value);
    }

    @Override
    public void delete(String key) {
      service.delete(key);
    }
  }
}
