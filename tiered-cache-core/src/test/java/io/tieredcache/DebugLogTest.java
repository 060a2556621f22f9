package io.tieredcache;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class DebugLogTest {
  @RegisterExtension final Nodes nodes = new Nodes();
  @AutoClose private final LogCapture log = new LogCapture();

  @BeforeAll
  static void debugOneCache() {
    System.setProperty("org.slf4j.simpleLogger.log.io.tieredcache.keys.debugged", "debug");
  }

  private static CacheBuilder<String, String> debugged(TieredCacheManager node) {
    return node.cache("debugged", String.class, String.class);
  }

  @Test
  void tellsAKeysStoryWithoutItsValue() {
    TieredCache<String, String> cache = debugged(nodes.start()).build(key -> "secret");
    TieredCache<String, String> other = debugged(nodes.start()).build();

    cache.get("a");
    other.invalidate("a");
    nodes.sync();
    cache.get("a", key -> overtaken(cache));
    assertThatThrownBy(() -> cache.get("a", DebugLogTest::fail)).isInstanceOf(LoadException.class);

    assertThat(log.text())
        .containsSubsequence(
            "Key \"a\": L1 cannot answer",
            "L2 has no record, and grants this node the lease",
            "the loader starts",
            "L2 took the fill",
            "the read ends with source origin",
            "heard of a change: invalidate",
            "L2 took the change (invalidate)",
            "L2 refused the fill",
            "the read ends with source none, after java.io.IOException")
        .doesNotContain("secret");
  }

  private static String overtaken(TieredCache<String, String> cache) {
    cache.async().invalidate("a").join();
    return "secret";
  }

  private static String fail(String key) throws IOException {
    throw new IOException("secret");
  }

  @Test
  void aKeyCannotForgeALineAndOtherCachesStayQuiet() {
    TieredCacheManager node = nodes.start(Nodes.Store.IN_PROCESS);

    debugged(node).build().put("a\nERROR {}", "secret");
    node.cache("quiet", String.class, String.class).build().put("unheard", "secret");

    assertThat(log.text()).contains("ERROR {}").doesNotContain("\nERROR", "unheard");
  }
}
