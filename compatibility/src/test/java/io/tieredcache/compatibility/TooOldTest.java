package io.tieredcache.compatibility;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.base.Splitter;
import io.tieredcache.TieredCacheManager;
import io.tieredcache.kafka.KafkaBus;
import io.tieredcache.metrics.TieredCacheMetrics;
import java.io.File;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TooOldTest {

  @ParameterizedTest
  @CsvSource({
    "redisson, 3.27",
    "caffeine, 3.1",
    "guava, 31.1-jre",
    "micrometer-core, 1.10",
    "kafka-clients, 3.3"
  })
  void theStartFailsAndNamesTheLibrary(String artifact, String needed) throws Exception {
    try (URLClassLoader loader = withOlder(artifact)) {
      Runnable start =
          loader
              .loadClass(Start.class.getName())
              .asSubclass(Runnable.class)
              .getConstructor()
              .newInstance();

      assertThatThrownBy(start::run)
          .isInstanceOf(IllegalStateException.class)
          .hasMessageContaining(":" + artifact + " " + needed + " or later")
          .hasMessageContaining("too-old/" + artifact + ".jar");
    }
  }

  private static URLClassLoader withOlder(String artifact) throws IOException {
    List<URL> urls = new ArrayList<>();
    for (String entry :
        Splitter.on(File.pathSeparator)
            .omitEmptyStrings()
            .split(System.getProperty("java.class.path"))) {
      Path path = Path.of(entry);
      if (path.getFileName().toString().matches(artifact + "-\\d.*")) {
        path = Path.of("target", "too-old", artifact + ".jar");
      }
      urls.add(path.toUri().toURL());
    }
    return new URLClassLoader(urls.toArray(URL[]::new), ClassLoader.getPlatformClassLoader());
  }

  /** An application's start, as far as it needs no server. */
  public static final class Start implements Runnable {
    @Override
    public void run() {
      try (TieredCacheManager manager = TieredCacheManager.builder("shop").build()) {
        var unusedMetrics = new TieredCacheMetrics(manager);
        var unusedBus = KafkaBus.create("127.0.0.1:9092");
      }
    }
  }
}
