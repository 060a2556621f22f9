package io.tieredcache;

import static io.tieredcache.Nodes.eventually;
import static io.tieredcache.Nodes.inBackground;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;

import io.tieredcache.spi.Bus;
import io.tieredcache.spi.Event;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A site's only node must get its locks to the bus before it commits, since it may then die. */
class CommitHandOverTest {
  @RegisterExtension final Nodes nodes = new Nodes();
  private final FakeTime time = new FakeTime();
  private final CountDownLatch published = new CountDownLatch(1);
  private final CompletableFuture<Void> confirmation = new CompletableFuture<>();
  private final TieredCacheManager node =
      nodes.start(builder -> builder.timekeeper(time).bus(this::open));
  private final TieredCache<Integer, String> rows =
      node.cache("rows", Integer.class, String.class).build();

  private Bus.Channel open(String namespace, Bus.Subscriber subscriber) {
    return new Bus.Channel() {
      @Override
      public CompletableFuture<Void> publish(Event event) {
        published.countDown();
        return confirmation;
      }

      @Override
      public CompletableFuture<Bus.Replay> replay(Bus.Cursor from, Duration lookBack) {
        subscriber.onRestart();
        subscriber.onEvents(List.of(), new Bus.Cursor("topic", List.of(0L)));
        return completedFuture(Bus.Replay.COMPLETE);
      }

      @Override
      public CompletableFuture<Void> catchUp() {
        return completedFuture(null);
      }

      @Override
      public void close() {}
    };
  }

  @AfterEach
  void confirmAll() {
    confirmation.complete(null);
  }

  /** Returns whether the bus had confirmed the lock when the database committed. */
  private boolean commit(boolean changesInCommit) {
    boolean[] wasConfirmed = new boolean[1];
    try (CacheTransaction tx = node.beginTransaction()) {
      if (!changesInCommit) {
        rows.invalidate(1);
      }
      tx.commit(
          () -> {
            if (changesInCommit) {
              rows.invalidate(1); // As a flush does.
            }
            wasConfirmed[0] = confirmation.isDone();
          });
    }
    return wasConfirmed[0];
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void theDatabaseCommitsOnceTheBusHasTheLock(boolean changesInCommit) throws Exception {
    CompletableFuture<Boolean> committing = inBackground(() -> commit(changesInCommit));
    published.await();
    // These round trips give a commit that does not wait the time to go ahead.
    for (int trip = 0; trip < 20; trip++) {
      node.sync();
    }

    confirmation.complete(null);

    assertThat(committing.join()).isTrue();
  }

  @Test
  void aSilentBusDelaysOnlyTheFirstCommit() throws Exception {
    CompletableFuture<Boolean> first = inBackground(() -> commit(false));
    published.await();
    eventually(
        () -> {
          time.advance(Duration.ofMillis(20));
          assertThat(first).isCompletedWithValue(false);
        });

    assertThat(commit(false)).as("confirmed, although time stands still").isFalse();
  }
}
