package io.tieredcache.jcache;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.DynamicContainer.dynamicContainer;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import com.google.common.reflect.ClassPath;
import io.tieredcache.TieredCache;
import io.tieredcache.TieredCacheManager;
import java.io.IOException;
import java.lang.reflect.Modifier;
import java.net.URL;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.Enumeration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.logging.Level;
import java.util.logging.Logger;
import java.util.stream.Stream;
import javax.cache.Caching;
import javax.cache.spi.CachingProvider;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.DynamicNode;
import org.junit.jupiter.api.TestFactory;
import org.junit.runner.Description;
import org.junit.runner.JUnitCore;
import org.junit.runner.notification.Failure;
import org.junit.runner.notification.RunListener;

/**
 * The official TCK, on real Redis and Kafka. The provider is configured as an application would do
 * it, by system properties. The kit runs inside this JVM so as to share its servers.
 */
class CompatibilityKitTest {
  private static final int TESTS_IN_KIT = 479;
  private static final Logger kitLog = Logger.getLogger("org.jsr107");

  private static final Map<String, String> properties = new LinkedHashMap<>();
  private static final ClassLoader loader = new WithoutRedissonsProvider();
  private static int testsRun;

  @BeforeAll
  static void configure() {
    kitLog.setLevel(Level.WARNING);
    properties.putAll(Nodes.settings());
    properties.put("tieredcache.allow-packages", "domain, org.jsr107.tck");
    properties.put("javax.cache.CacheManager", TieredCacheManager.class.getName());
    properties.put("javax.cache.Cache", TieredCache.class.getName());
    properties.put("javax.cache.Cache.Entry", Map.Entry.class.getName());
    // Otherwise the kit's own servers listen on an outside address.
    properties.put("org.jsr107.tck.support.server.address", "127.0.0.1");
    properties.put("java.net.preferIPv4Stack", "true");
    properties.forEach(System::setProperty);
  }

  @AfterAll
  static void finish() {
    Caching.getCachingProviders(loader).forEach(CachingProvider::close);
    properties.keySet().forEach(System::clearProperty);
    assertThat(testsRun).isEqualTo(TESTS_IN_KIT);
  }

  @TestFactory
  Stream<DynamicNode> kit() throws IOException {
    return ClassPath.from(CompatibilityKitTest.class.getClassLoader()).getTopLevelClasses().stream()
        .filter(info -> info.getName().matches("(org\\.jsr107\\.tck|javax\\.cache)\\..*Test"))
        .filter(info -> !info.getPackageName().endsWith(".annotation"))
        .sorted(Comparator.comparing(ClassPath.ClassInfo::getName))
        .<Class<?>>map(ClassPath.ClassInfo::load)
        .filter(type -> !Modifier.isAbstract(type.getModifiers()))
        .map(type -> dynamicContainer(type.getName(), run(type)));
  }

  private static List<DynamicNode> run(Class<?> type) {
    Map<Description, Throwable> outcomes = new LinkedHashMap<>();
    JUnitCore runner = new JUnitCore();
    runner.addListener(
        new RunListener() {
          @Override
          public void testStarted(Description test) {
            outcomes.put(test, null);
          }

          @Override
          public void testFailure(Failure failure) {
            outcomes.putIfAbsent(failure.getDescription(), failure.getException());
          }
        });
    Thread thread = Thread.currentThread();
    ClassLoader before = thread.getContextClassLoader();
    thread.setContextClassLoader(loader);
    try {
      testsRun += runner.run(type).getRunCount();
    } finally {
      thread.setContextClassLoader(before);
    }
    List<DynamicNode> tests = new ArrayList<>();
    outcomes.forEach(
        (test, failure) ->
            tests.add(
                dynamicTest(
                    test.getDisplayName(),
                    () -> {
                      if (failure != null) {
                        throw new AssertionError(test + ": " + failure, failure);
                      }
                    })));
    return tests;
  }

  /** The kit demands that there is exactly one provider. */
  private static final class WithoutRedissonsProvider extends ClassLoader {
    WithoutRedissonsProvider() {
      super(CompatibilityKitTest.class.getClassLoader());
    }

    @Override
    public Enumeration<URL> getResources(String name) throws IOException {
      List<URL> found = Collections.list(super.getResources(name));
      if (name.equals("META-INF/services/" + CachingProvider.class.getName())) {
        found.removeIf(url -> url.getPath().contains("/redisson-"));
      }
      return Collections.enumeration(found);
    }
  }
}
