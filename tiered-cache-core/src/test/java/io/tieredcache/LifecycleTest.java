package io.tieredcache;

import static io.tieredcache.Nodes.PATIENCE;
import static io.tieredcache.Nodes.eventually;
import static io.tieredcache.Nodes.inBackground;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.google.common.collect.Sets;
import com.google.common.util.concurrent.Uninterruptibles;
import io.tieredcache.Database.Gate;
import io.tieredcache.Nodes.Store;
import io.tieredcache.testkit.Link;
import io.tieredcache.testkit.RedisServer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Threads, interrupts and closing. */
class LifecycleTest {
  @RegisterExtension final Nodes nodes = new Nodes();
  private final Database<Long, String> database = new Database<>();

  private static CacheBuilder<Long, String> on(TieredCacheManager node) {
    return node.cache("c", Long.class, String.class);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void closeLeavesNoThreadOrConnection(boolean interrupted) {
    try (Link link = Link.to(RedisServer.shared())) {
      Set<Thread> before = Thread.getAllStackTraces().keySet();
      TieredCacheManager node = nodes.start(builder -> builder.redis(link.redisUri()));
      var cache = on(node).maximumSize(1).listener(event -> {}).build(key -> "value");
      cache.async().getAll(List.of(1L, 2L, 3L)).join();
      cache.invalidate(1L);
      assertThat(link.openConnections()).isPositive();

      if (interrupted) {
        Thread.currentThread().interrupt();
      }
      node.close();

      assertThat(Thread.interrupted()).isEqualTo(interrupted);
      assertThat(threadsSince(before)).noneMatch(name -> name.startsWith("tiered-cache"));
      // Netty's JVM-wide executor retires its idle thread by itself.
      eventually(
          () ->
              assertThat(threadsSince(before))
                  .allMatch(name -> name.matches("globalEventExecutor.*")));
      eventually(() -> assertThat(link.openConnections()).isZero());
    }
  }

  private static List<String> threadsSince(Set<Thread> before) {
    return Sets.difference(Thread.getAllStackTraces().keySet(), before).stream()
        .map(Thread::getName)
        .toList();
  }

  @ParameterizedTest
  @EnumSource(Store.class)
  void aClosedManagerRefusesCalls(Store store) {
    TieredCacheManager node = nodes.start(store);
    var cache = on(node).build(database);
    cache.put(1L, "value");

    node.close();
    node.close();

    for (Style style : Style.values()) {
      assertThatIllegalStateException().isThrownBy(() -> style.get(cache, 1L));
      assertThatIllegalStateException().isThrownBy(() -> style.put(cache, 1L, "value"));
      assertThatIllegalStateException().isThrownBy(() -> style.invalidate(cache, 1L));
    }
    assertThatIllegalStateException().isThrownBy(cache::clear);
    assertThatIllegalStateException().isThrownBy(() -> cache.putIfAbsent(1L, "value"));
    assertThatIllegalStateException().isThrownBy(node::sync);
    assertThatIllegalStateException().isThrownBy(on(node)::build);
  }

  @Test
  void closeEndsEveryKindOfWait() {
    nodes.mayLeaveLeases();
    Gate elsewhere = database.holdNextQuery();
    var other = on(nodes.start()).build(database);
    inBackground(() -> other.get(1L));
    elsewhere.awaitQuery();
    try (Link link = Link.to(RedisServer.shared())) {
      TieredCacheManager node =
          nodes.start(builder -> builder.redis(link.redisUri()).redisTimeout(Duration.ofHours(1)));
      var cache =
          on(node).maximumConcurrentLoads(1).loadTimeout(Duration.ofHours(1)).build(database);
      List<CompletableFuture<?>> calls = new ArrayList<>();
      Gate here = database.holdNextQuery();
      calls.add(inBackground(() -> cache.get(2L)));
      here.awaitQuery();
      calls.add(cache.async().get(1L)); // For another node.
      calls.add(cache.async().get(2L)); // For another caller.
      calls.add(cache.async().get(3L)); // For its turn at the origin.
      calls.add(cache.async().putIfAbsent(2L, "value")); // For the lease.
      cache.put(4L, "value");
      link.freeze();
      calls.add(cache.async().get(5L)); // For Redis, like the rest.
      calls.add(cache.async().put(6L, "value"));
      calls.add(node.syncAsync());

      node.close();

      eventually(() -> assertThat(calls).allMatch(CompletableFuture::isCompletedExceptionally));
    }
    elsewhere.open();
  }

  @ParameterizedTest
  @EnumSource(Store.class)
  void noCallerHangsWhenCloseRacesWithIt(Store store) {
    nodes.mayLeaveLeases();
    for (int round = 0; round < 5; round++) {
      TieredCacheManager node = nodes.start(store);
      var cache = on(node).maximumConcurrentLoads(2).build(key -> "value");
      CountDownLatch busy = new CountDownLatch(100);
      List<CompletableFuture<?>> callers = new ArrayList<>();
      for (Style style : Style.values()) {
        callers.add(
            inBackground(
                () -> {
                  for (long key = 0; ; key = (key + 1) % 3) {
                    style.invalidate(cache, key);
                    style.get(cache, key);
                    cache.compute(key, (unused, value) -> "computed");
                    busy.countDown();
                  }
                }));
      }
      assertThat(Uninterruptibles.awaitUninterruptibly(busy, PATIENCE)).isTrue();

      node.close();

      eventually(() -> assertThat(callers).allMatch(CompletableFuture::isDone));
      assertThat(callers)
          .extracting(caller -> catchThrowable(caller::join).getCause())
          .hasOnlyElementsOfTypes(IllegalStateException.class, TieredCacheException.class);
    }
  }

  @ParameterizedTest
  @EnumSource(Store.class)
  void anInterruptedLoaderLeavesItsKeyToTheNextCaller(Store store) {
    var cache = on(nodes.start(store)).build(database);
    database.set(1L, "value");
    Gate gate = database.holdNextQuery();
    AtomicReference<Thread> thread = new AtomicReference<>();
    var keptInterrupt =
        inBackground(
            () -> {
              thread.set(Thread.currentThread());
              assertThatThrownBy(() -> cache.get(1L))
                  .hasCauseInstanceOf(InterruptedException.class);
              return Thread.interrupted();
            });
    gate.awaitQuery();
    var joiner = cache.async().get(1L);

    thread.get().interrupt();

    assertThat(keptInterrupt.join()).isTrue();
    assertThat(joiner.join()).isEqualTo("value");
  }

  @Test
  void aCallerInterruptedWhileRedisGrantsItsLeaseGivesThatBack() {
    try (Link link = Link.to(RedisServer.shared())) {
      var cache = on(nodes.start(builder -> builder.redis(link.redisUri()))).build(database);
      link.freeze(Link.Direction.TO_CLIENT);

      Thread.currentThread().interrupt();
      assertThatThrownBy(() -> cache.get(1L)).hasCauseInstanceOf(InterruptedException.class);
      assertThat(Thread.interrupted()).isTrue();
      eventually(() -> assertThat(recordsOfKeyOne()).isEqualTo(1L));
      link.restore();

      eventually(() -> assertThat(recordsOfKeyOne()).isEqualTo(0L));
      assertThat(database.queries()).isEmpty();
    }
  }

  private Object recordsOfKeyOne() {
    return RedisServer.shared().command("EXISTS", nodes.recordKey("c", 1));
  }

  @ParameterizedTest
  @EnumSource(Store.class)
  void anInterruptDoesNotStopAChange(Store store) {
    var cache = on(nodes.start(store)).build();
    cache.put(1L, "old");

    Thread.currentThread().interrupt();
    cache.invalidate(1L);

    assertThat(Thread.interrupted()).isTrue();
    assertThat(cache.get(1L)).isNull();
  }

  @ParameterizedTest
  @EnumSource(Store.class)
  void aLoaderMayReadOtherKeysButNotItsOwn(Store store) {
    var cache = on(nodes.start(store)).build();

    assertThat(cache.get(1L, key -> cache.get(2L, other -> "inner"))).isEqualTo("inner");
    assertThatThrownBy(() -> cache.get(3L, key -> cache.get(key, same -> "inner")))
        .hasMessageContaining("reads the key that it is loading");
  }

  @Test
  void aLoaderThatTheExecutorRejectsRunsOnTheManagersOwnPool() {
    TieredCacheManager node =
        nodes.start(
            Store.IN_PROCESS,
            builder ->
                builder.executor(
                    task -> {
                      throw new RejectedExecutionException();
                    }));

    assertThat(on(node).build(key -> Thread.currentThread().getName()).async().get(1L).join())
        .startsWith("tiered-cache-worker");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void pooledThreadsInheritNoTenantFromTheCallerThatStartedThem(boolean blocking) {
    ThreadLocal<String> tenant = new InheritableThreadLocal<>();
    tenant.set("acme");
    var builder = on(nodes.start(Store.IN_PROCESS));
    var cache =
        blocking
            ? builder.build(key -> tenant.get())
            : builder.buildAsync(key -> CompletableFuture.completedFuture(tenant.get()));

    assertThat(cache.async().get(1L).join()).isNull();
    tenant.remove();
  }
}
