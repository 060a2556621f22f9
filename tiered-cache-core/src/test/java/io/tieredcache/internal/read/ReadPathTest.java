package io.tieredcache.internal.read;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.management.ThreadMXBean;
import io.tieredcache.LoadException;
import io.tieredcache.Loader;
import io.tieredcache.Lookup;
import io.tieredcache.Lookup.Source;
import io.tieredcache.internal.l2.Command;
import io.tieredcache.internal.l2.Condition;
import io.tieredcache.internal.origin.OriginGuard;
import io.tieredcache.internal.write.WriteParts;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class ReadPathTest {
  private final WriteParts parts = new WriteParts();
  private final ReadPath<Integer, String> reads = newReadPath();

  private ReadPath<Integer, String> newReadPath() {
    var cache = parts.cache;
    var node = parts.node;
    var limits = new OriginGuard.Limits(8, 0, 30_000, 0, Duration.ZERO, LoadException::isOutage);
    var completer = new LoadCompleter<>(cache, node, parts.sender, parts.failingKeys);
    var loads =
        new LoadRunner<>(cache, node, new OriginGuard("rows", limits, parts.clock), completer);
    var misses = new MissHandler<>(cache, node, "404"::equals, loads);
    node.trust().tick();
    return new ReadPath<>(cache, node, misses, null, null, false);
  }

  private Lookup<String> get(int key, Loader<Integer, String> loader) {
    return reads.lookup(key, Origin.of(loader));
  }

  @Test
  void aMissTakesTheLeaseLoadsAndStoresUnderIt() {
    assertThat(get(1, key -> "tea").source()).isEqualTo(Source.ORIGIN);

    assertThat(parts.l2.commands)
        .hasExactlyElementsOfTypes(Command.GetOrLease.class, Command.Put.class);
    long lease = ((Command.GetOrLease) parts.l2.commands.get(0)).lease();
    assertThat(parts.l2.commands.get(1).condition()).isEqualTo(new Condition.HoldsLease(lease));
    assertThat(reads.getIfLocal(1)).isEqualTo("tea");
  }

  @Test
  void readsOfOneKeyShareALoad() {
    CompletableFuture<String> loaded = new CompletableFuture<>();
    var leader = reads.lookupAsync(1, Origin.ofAsync(key -> loaded));
    var follower = reads.lookupAsync(1, Origin.ofAsync(key -> completedFuture("its own")));

    loaded.complete("tea");

    assertThat(List.of(leader.join().value(), follower.join().value())).containsOnly("tea");
    assertThat(parts.l2.commands).hasSize(2);
  }

  @Test
  void aLoadThatAChangeOvertakesIsReturnedButNotStored() {
    Lookup<String> found =
        get(
            1,
            key -> {
              parts.writes.invalidate(List.of(key)).join();
              return "outdated";
            });

    assertThat(found.value()).isEqualTo("outdated");
    assertThat(reads.lookup(1, null).source()).isEqualTo(Source.NONE);
  }

  @Test
  void withoutL2ALoadIsKeptInL1() {
    parts.l2.down = true;

    assertThat(get(1, key -> "tea").value()).isEqualTo("tea");

    assertThat(parts.inL1(1)).isEqualTo("tea");
  }

  @Test
  void anOutageIsAnsweredFromTheBackupAndAnyOtherFailureEndsIt() {
    get(1, key -> "tea");
    parts.time.advance(Duration.ofMillis(WriteParts.LIFE_MILLIS + 1));

    assertThat(
            get(
                    1,
                    key -> {
                      throw new IOException();
                    })
                .source())
        .isEqualTo(Source.BACKUP);
    assertThatThrownBy(
            () ->
                get(
                    1,
                    key -> {
                      throw new IllegalStateException();
                    }))
        .isInstanceOf(LoadException.class);
    assertThat(parts.inL1(1)).isNull();
  }

  @Test
  void theGuardsAnswerWithoutL2() {
    assertThat(get(-1, key -> "impossible").source()).isEqualTo(Source.GUARD);
    assertThat(get(404, key -> "unknown").source()).isEqualTo(Source.GUARD);
    assertThat(parts.l2.commands).isEmpty();
  }

  @Test
  void aHitAllocatesNothing() {
    Integer key = 1;
    get(key, unused -> "tea");
    var threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    int hits = 1_000_000;
    int answered = 0;

    long before = threads.getCurrentThreadAllocatedBytes();
    for (int i = 0; i < hits; i++) {
      answered += reads.getIfLocal(key) == null ? 0 : 1;
    }
    long allocated = threads.getCurrentThreadAllocatedBytes() - before;

    assertThat(answered).isEqualTo(hits);
    assertThat(allocated / hits).as("bytes for each hit").isZero();
  }

  @Test
  void aBulkReadThatStartsOverStaysOneQuery() {
    var bulk = new BulkReader<>(reads);
    var first = new CompletableFuture<Map<Integer, String>>();
    List<Set<Integer>> queries = new ArrayList<>();
    bulk.getAll(List.of(0, 1, 2, 3), parts.cache.asyncCaller(), Origin.ofAsyncBulk(keys -> first));
    var second =
        bulk.getAll(
            List.of(1, 2, 3),
            parts.cache.asyncCaller(),
            Origin.ofBulk(
                keys -> {
                  queries.add(keys);
                  return Map.of();
                }));

    first.completeExceptionally(new IllegalArgumentException("row 0"));

    assertThat(second).isCompleted();
    assertThat(queries).containsExactly(Set.of(1, 2, 3));
  }
}
