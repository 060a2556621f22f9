package io.tieredcache.internal.origin;

import static io.tieredcache.Nodes.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.tieredcache.CacheStats.Breaker;
import io.tieredcache.FakeTime;
import io.tieredcache.adapter.LoadScope;
import io.tieredcache.internal.origin.LoadPermit.Outcome;
import io.tieredcache.internal.origin.LoadPermit.Priority;
import io.tieredcache.internal.origin.OriginBreaker.Pass;
import io.tieredcache.internal.runtime.Clock;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class OriginGuardTest {
  @Test
  void allNestedReadsEndWhenTheBreakerRefusesThem() {
    var limits = new OriginGuard.Limits(1, 0, 30_000, 1, Duration.ofHours(1), any -> true);
    var guard = new OriginGuard("rows", limits, new Clock(new FakeTime()));
    LoadPermit root = guard.request(Priority.CALLER, 30_000);
    List<LoadPermit> nested = new ArrayList<>();
    for (int i = 0; i < 20_000; i++) {
      nested.add(guard.request(Priority.LOADER, 30_000));
      root.awaitRead(i == 0 ? new CompletableFuture<>() : nested.get(i).granted);
    }

    assertThat(nested.get(0).passBreaker(List.of("0"))).isNull();
    nested.get(0).end(Outcome.OUTAGE);

    assertThat(nested.stream().filter(permit -> !permit.granted.isDone()).count()).isZero();
    assertThat(root.pendingReads).isOne();
  }

  @Test
  void aPartlyHangingOriginSeesFourTimesTheLimit() {
    FakeTime time = new FakeTime();
    var limits = new OriginGuard.Limits(8, 0, 30_000, 0, Duration.ZERO, any -> true);
    var guard = new OriginGuard("rows", limits, new Clock(time));
    Set<LoadPermit> hanging = new HashSet<>();
    Queue<LoadPermit> quick = new ArrayDeque<>();
    for (int key = 0; key < 4_000; key++) {
      LoadPermit permit = guard.request(Priority.CALLER, 30_000);
      Collection<LoadPermit> running = key > 10 && key % 2 == 0 ? quick : hanging;
      permit.granted.thenRun(() -> LoadScope.NONE.with(permit).execute(() -> running.add(permit)));
    }

    for (int tick = 0; tick < 50; tick++) {
      time.advance(Duration.ofMillis(100));
      guard.tick();
      while (!quick.isEmpty()) {
        quick.remove().end(Outcome.ANSWERED);
      }
    }

    assertThat(hanging).hasSizeBetween(2 * 8 + 5, 4 * 8 + 5);
  }

  @Test
  void aFailedBulkTrialDoesNotExemptAllItsKeys() {
    var breaker = new OriginBreaker("rows", 1, Duration.ofMillis(1), new Clock(new FakeTime()));
    for (List<String> keys : List.of(List.of("0"), List.of("1", "2"), List.of("1"))) {
      breaker.record(breaker.ask(keys), keys, Outcome.OUTAGE);
      eventually(() -> assertThat(breaker.state()).isEqualTo(Breaker.HALF_OPEN));
    }

    assertThat(breaker.ask(List.of("1"))).isEqualTo(Pass.BESIDE_TRIAL);
    assertThat(breaker.ask(List.of("2"))).isEqualTo(Pass.GRANTED);
  }
}
