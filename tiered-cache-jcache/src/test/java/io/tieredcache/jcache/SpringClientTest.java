package io.tieredcache.jcache;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.DayOfWeek;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import javax.cache.CacheManager;
import javax.cache.configuration.MutableConfiguration;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.cache.jcache.JCacheCacheManager;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;

/** Spring's annotations on its own JCache adapter, with no settings beyond the servers. */
class SpringClientTest extends TwoNodes {
  private static final AtomicInteger calls = new AtomicInteger();

  private final List<AnnotationConfigApplicationContext> contexts = new ArrayList<>();
  private Prices here;
  private Prices there;

  @EnableCaching
  static class Application {}

  static class Prices {
    @Cacheable("prices")
    public String find(String product, DayOfWeek day) {
      return query(product);
    }

    @Cacheable(cacheNames = "prices", sync = true)
    public String findOnce(String product, DayOfWeek day) {
      return query(product);
    }

    @CacheEvict("prices")
    public void change(String product, DayOfWeek day) {}

    private static String query(String product) {
      int call = calls.incrementAndGet();
      return switch (product) {
        case "none" -> null;
        case "broken" -> throw new IllegalStateException("down");
        default -> product + call;
      };
    }
  }

  @BeforeEach
  void startApplications() {
    calls.set(0);
    here = start(nodeA);
    there = start(nodeB);
  }

  private Prices start(CacheManager node) {
    node.createCache("prices", new MutableConfiguration<>());
    var context = new AnnotationConfigApplicationContext();
    context.registerBean(JCacheCacheManager.class, () -> new JCacheCacheManager(node));
    context.register(Application.class, Prices.class);
    context.refresh();
    contexts.add(context);
    return context.getBean(Prices.class);
  }

  @AfterEach
  void stopApplications() {
    contexts.forEach(AnnotationConfigApplicationContext::close);
    nodeA.destroyCache("prices");
    nodeB.destroyCache("prices");
  }

  @Test
  void keysOfSeveralArgumentsAreSharedAndEvicted() {
    assertThat(here.find("lamp", DayOfWeek.MONDAY)).isEqualTo("lamp1");
    assertThat(there.find("lamp", DayOfWeek.MONDAY)).isEqualTo("lamp1");
    assertThat(there.find("lamp", DayOfWeek.FRIDAY)).isEqualTo("lamp2");

    here.change("lamp", DayOfWeek.MONDAY);
    Nodes.sync(nodeB.getCache("prices"));

    assertThat(there.find("lamp", DayOfWeek.MONDAY)).isEqualTo("lamp3");
  }

  @Test
  void nullIsCachedAndComesBackAsNull() {
    assertThat(here.find("none", DayOfWeek.MONDAY)).isNull();
    assertThat(there.find("none", DayOfWeek.MONDAY)).isNull();
    assertThat(there.findOnce("none", DayOfWeek.MONDAY)).isNull();
    assertThat(calls).hasValue(1);
  }

  @Test
  void aSynchronizedMethodRunsOnceInTheCluster() throws Exception {
    List<Callable<String>> callers = new ArrayList<>();
    for (int i = 0; i < 16; i++) {
      Prices prices = i % 2 == 0 ? here : there;
      callers.add(() -> prices.findOnce("lamp", DayOfWeek.MONDAY));
    }

    for (Future<String> caller : threads.invokeAll(callers)) {
      assertThat(caller.get()).isEqualTo("lamp1");
    }
    assertThat(calls).hasValue(1);
  }

  @Test
  void aSynchronizedMethodThrowsItsOwnException() {
    assertThatThrownBy(() -> here.findOnce("broken", DayOfWeek.MONDAY))
        .isInstanceOf(IllegalStateException.class)
        .hasMessage("down");
  }
}
