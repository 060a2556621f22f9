package io.tieredcache.internal.sync;

import static io.tieredcache.internal.sync.States.A;
import static io.tieredcache.internal.sync.States.at;
import static io.tieredcache.internal.sync.States.change;
import static io.tieredcache.internal.sync.States.event;
import static org.assertj.core.api.Assertions.assertThat;

import io.tieredcache.internal.l2.Command;
import io.tieredcache.internal.l2.Store;
import io.tieredcache.internal.sync.Backlog.Plan;
import io.tieredcache.internal.sync.Backlog.Source;
import io.tieredcache.spi.Bus.Cursor;
import io.tieredcache.spi.Event;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class BacklogTest {
  private final Backlog backlog = new Backlog();

  private void hear(long offset, Event event) {
    backlog.add(new Source("s", 0, offset), event, event.changes());
  }

  private Plan plan(String checkpoint, long readUpTo) {
    return backlog.plan(at(checkpoint), at("")::holds, new Cursor("s", List.of(readUpTo)));
  }

  private boolean blocks(String key) {
    return backlog.blocks(new Command.Get("prices", key));
  }

  @Test
  void aKeyIsBlockedUntilItIsImported() {
    hear(5, event(0, 0, "a"));
    Plan plan = plan("s 5", 6);
    hear(6, event(0, 0, "b"));
    assertThat(blocks("a")).isTrue();
    assertThat(blocks("c")).isFalse();

    backlog.imported(plan);
    assertThat(plan.checkpoint).isEqualTo("s 6");
    assertThat(blocks("a")).isFalse();
    assertThat(blocks("b")).isTrue();
  }

  @Test
  void aClearBlocksEveryKeyOfItsCache() {
    hear(0, event(0, 0, (String) null));
    assertThat(blocks("any")).isTrue();
    assertThat(backlog.blocks(new Command.Get("other", "any"))).isFalse();
  }

  @Test
  void theCheckpointStopsAtARecordThatIsPartlyImported() {
    IntStream.rangeClosed(0, Store.MAX_BATCH).forEach(i -> hear(5, event(0, 0, "k" + i)));

    Plan first = plan("s 2", 9);
    assertThat(first.changes).hasSize(Store.MAX_BATCH);
    assertThat(first.checkpoint).isEqualTo("s 5");
    backlog.imported(first);

    Plan second = plan(first.checkpoint, 9);
    assertThat(second.changes).containsExactly(change("k" + Store.MAX_BATCH));
    assertThat(second.checkpoint).isEqualTo("s 9");
  }

  @Test
  void whatTheShardHoldsIsNotImported() {
    hear(1, event(0, 0, "imported by another node"));
    hear(7, event(A, 3, "numbered here"));

    Plan plan = plan("s 4", 8);
    assertThat(plan.changes).isEmpty();
    assertThat(backlog.size()).isZero();
  }

  @Test
  void aCheckpointNeverGoesBackAndOneOfAnotherTopicCoversNothing() {
    assertThat(plan("s 9", 3).checkpoint).isEqualTo("s 9");
    hear(1, event(0, 0, "a"));
    assertThat(plan("older 9", 2).changes).containsExactly(change("a"));
    assertThat(plan("older 9", 2).checkpoint).isEqualTo("s 2");
  }

  @Test
  void anEventCountsOnceHoweverItArrives() {
    Event own = event(0, 77, "a");
    backlog.add(Source.local(77), own, own.changes());
    hear(3, own);
    hear(3, own);
    assertThat(backlog.size()).isOne();
  }

  @Test
  void anOverflowLeavesNothingOfADeletedTopicToAReplay() {
    hear(0, event(0, 0, "a", "b", "c"));
    backlog.onBusRecreated();

    assertThat(backlog.shrinkTo(1, true)).isFalse();
    assertThat(plan("", 0).changes).containsExactly(change(null));
  }
}
