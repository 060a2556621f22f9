package io.tieredcache.internal.write;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tieredcache.CallOptions;
import io.tieredcache.internal.l2.Command;
import io.tieredcache.spi.Change;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class WritePathTest {
  private final WriteParts parts = new WriteParts();

  private CompletableFuture<Void> put(int key, String value) {
    return parts.writes.put(key, value, CallOptions::defaults);
  }

  @Test
  void aPutIsOneLoggedCommandAndIsInL1WhenItReturns() {
    CompletableFuture<String> seenByCaller = put(1, "tea").thenApply(done -> parts.inL1(1));

    assertThat(seenByCaller).isCompletedWithValue("tea");
    assertThat(parts.l2.commands)
        .singleElement()
        .isInstanceOfSatisfying(
            Command.Put.class,
            put -> {
              assertThat(put.lifeMillis()).isEqualTo(WriteParts.LIFE_MILLIS);
              assertThat(put.loggedAs()).isEqualTo(Change.Kind.PUT);
            });
  }

  @Test
  void aChangeThatOvertakesTheReplyKeepsTheValueOutOfL1() {
    parts.l2.gate = new CompletableFuture<>();
    CompletableFuture<Void> put = put(1, "tea");

    parts.hearOfChange(1);
    parts.l2.gate.complete(null);

    assertThat(put).isCompleted();
    assertThat(parts.inL1(1)).isNull();
  }

  @Test
  void aChangeWaitsOnlyForEarlierOnesOfItsKey() {
    parts.l2.gate = new CompletableFuture<>();
    put(1, "first");
    put(1, "second");
    put(2, "other");
    assertThat(parts.l2.commands).extracting(Command::key).containsExactly("1", "2");

    parts.l2.gate.complete(null);

    assertThat(parts.inL1(1)).isEqualTo("second");
  }

  @Test
  void aPutThatL2FailsBecomesAnInvalidationOnTheBus() {
    put(1, "old");
    parts.l2.down = true;

    assertThat(put(1, "new")).isCompleted();

    assertThat(parts.l2.onBus).containsExactly(new Change(Change.Kind.INVALIDATE, "rows", "1"));
    assertThat(parts.inL1(1)).isNull();
  }

  @Test
  void aRefusedEntryInvalidatesAllKeysOfItsCall() {
    put(1, "old");

    CompletableFuture<Void> refused = parts.writes.putAll(Map.of(1, "new", -1, "impossible"));

    assertThatThrownBy(refused::join).hasCauseInstanceOf(IllegalArgumentException.class);
    assertThat(parts.inL1(1)).isNull();
  }
}
