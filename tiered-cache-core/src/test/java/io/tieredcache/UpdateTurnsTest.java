package io.tieredcache;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class UpdateTurnsTest {
  @RegisterExtension final Nodes nodes = new Nodes();

  private final TieredCache<Long, Long> stock =
      nodes.start(new FakeTime()).cache("stock", Long.class, Long.class).build();

  @Test
  void aFunctionThatUpdatesItsOwnKeyFailsAtOnce() {
    stock.put(1L, 5L);

    assertThatIllegalStateException()
        .isThrownBy(() -> stock.compute(1L, (key, left) -> stock.compute(1L, (k, v) -> v + 1)))
        .withMessageContaining("updates that key again");
    assertThat(stock.compute(1L, (key, left) -> stock.compute(2L, (k, v) -> left))).isEqualTo(5);
  }

  @Test
  void theLineIsBounded() {
    CompletableFuture<Long> open = new CompletableFuture<>();
    CompletableFuture<Long> last = stock.async().compute(1L, (key, none) -> open.join());
    for (int i = 1; i <= 100_000; i++) {
      last = stock.async().compute(1L, (key, count) -> count + 1);
    }

    assertThatThrownBy(() -> Style.join(stock.async().putIfAbsent(1L, 0L)))
        .isInstanceOf(StoreException.class)
        .hasMessageContaining("are waiting");
    open.complete(1L);
    assertThat(last.join()).isEqualTo(100_001);
  }
}
