package io.tieredcache;

import static org.assertj.core.api.Assertions.assertThat;

import io.tieredcache.Nodes.Store;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** What a cache does on one node, whichever store is behind it. */
class StoreContractTest {
  @RegisterExtension final Nodes nodes = new Nodes();
  private final Database<Long, String> database = new Database<>();

  @ParameterizedTest
  @MethodSource("io.tieredcache.Style#onEachStore")
  void loadsOnce(Store store, Style style) {
    database.set(1L, "one");
    var cache = style.build(nodes.start(store).cache("c", Long.class, String.class), database);

    assertThat(style.get(cache, 1L)).isEqualTo("one");
    assertThat(style.get(cache, 1L)).isEqualTo("one");
    assertThat(database.queries()).hasSize(1);
  }
}
