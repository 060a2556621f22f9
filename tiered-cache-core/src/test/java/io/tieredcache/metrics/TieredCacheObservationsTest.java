package io.tieredcache.metrics;

import static io.tieredcache.Nodes.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.management.ThreadMXBean;
import io.micrometer.observation.Observation;
import io.micrometer.observation.Observation.ContextView;
import io.micrometer.observation.ObservationHandler;
import io.micrometer.observation.ObservationRegistry;
import io.micrometer.observation.ObservationView;
import io.tieredcache.CacheBuilder;
import io.tieredcache.Database;
import io.tieredcache.Database.Gate;
import io.tieredcache.FakeTime;
import io.tieredcache.LoadException;
import io.tieredcache.Nodes;
import io.tieredcache.Style;
import io.tieredcache.TieredCache;
import io.tieredcache.TieredCacheManager;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class TieredCacheObservationsTest implements ObservationHandler<Observation.Context> {
  @RegisterExtension final Nodes nodes = new Nodes();
  private final Database<Integer, String> database = new Database<>();
  private final ObservationRegistry registry = ObservationRegistry.create();
  private final List<ContextView> started = new CopyOnWriteArrayList<>();
  private final List<ContextView> stopped = new CopyOnWriteArrayList<>();

  @Override
  public boolean supportsContext(Observation.Context context) {
    return context.getName().startsWith("tiered.cache.");
  }

  @Override
  public void onStart(Observation.Context context) {
    started.add(context);
  }

  @Override
  public void onStop(Observation.Context context) {
    stopped.add(context);
  }

  @BeforeEach
  void listen() {
    registry.observationConfig().observationHandler(this);
    database.set(1, "one");
  }

  @AfterEach
  void everySpanEndsOnce() {
    eventually(() -> assertThat(stopped).containsExactlyInAnyOrderElementsOf(started));
    assertThat(registry.getCurrentObservation()).isNull();
  }

  private CacheBuilder<Integer, String> observedRows(TieredCacheManager manager) {
    // docs:start observations
    new TieredCacheObservations(manager).bindTo(registry);
    // docs:end
    return rows(manager);
  }

  private static CacheBuilder<Integer, String> rows(TieredCacheManager manager) {
    return manager.cache("rows", Integer.class, String.class);
  }

  private void inRequest(Runnable call) {
    Observation.createNotStarted("request", registry).observe(call);
  }

  /** Spells a span with its parents, as in "request > read(origin) > load". */
  private static String pathOf(ContextView span) {
    ObservationView parent = span.getParentObservation();
    return (parent == null ? "" : pathOf(parent.getContextView()) + " > ")
        + span.getName().replace("tiered.cache.", "")
        + Stream.of("source", "operation")
            .map(span::getLowCardinalityKeyValue)
            .filter(tag -> tag != null)
            .map(tag -> "(" + tag.getValue() + ")")
            .findFirst()
            .orElse("")
        + (span.getError() == null ? "" : "!");
  }

  private List<String> spans() {
    return stopped.stream().map(TieredCacheObservationsTest::pathOf).toList();
  }

  @ParameterizedTest
  @EnumSource
  void aMissLiesUnderItsCallerWithItsRoundTripsAndItsLoad(Style style) {
    TieredCache<Integer, String> cache = style.build(observedRows(nodes.start()), database);

    inRequest(() -> style.get(cache, 1));

    assertThat(spans())
        .containsOnly(
            "request > read(origin) > redis(get)",
            "request > read(origin) > load",
            "request > read(origin) > redis(fill)",
            "request > read(origin)");
    assertThat(stopped)
        .allMatch(span -> span.getLowCardinalityKeyValue("cache").getValue().equals("rows"));
  }

  @ParameterizedTest
  @EnumSource
  void changesAndAnswersFromRedisLieUnderTheirCaller(Style style) {
    rows(nodes.start()).build().put(2, "two");
    TieredCache<Integer, String> cache = style.build(observedRows(nodes.start()), database);

    inRequest(
        () -> {
          style.get(cache, 2);
          style.put(cache, 3, "three");
        });

    assertThat(spans())
        .containsOnly(
            "request > read(l2) > redis(get)", "request > read(l2)", "request > redis(change)");
  }

  @Test
  void changesThatWaitForEachOtherKeepTheirCaller() {
    TieredCache<Integer, String> cache = observedRows(nodes.start()).build();

    inRequest(
        () -> {
          for (int i = 0; i < 20; i++) {
            var unused = cache.async().put(1, "queued");
          }
          cache.invalidate(1);
        });

    assertThat(spans()).hasSize(21).containsOnly("request > redis(change)");
  }

  @Test
  void aBulkReadTellsEachSource() {
    rows(nodes.start()).build().putAll(Map.of(2, "two", 3, "three"));

    observedRows(nodes.start()).buildBulk(database).getAll(List.of(1, 2, 3));

    ContextView read = started.get(0);
    assertThat(pathOf(read)).isEqualTo("read(mixed)");
    assertThat(read.getHighCardinalityKeyValue("sources").getValue()).isEqualTo("[l2 x 2, origin]");
  }

  @Test
  void theWaitForAnotherNodeIsOneSpan() {
    Gate gate = database.holdNextQuery();
    CompletableFuture<String> first = rows(nodes.start()).build(database).async().get(1);
    gate.awaitQuery();
    TieredCache<Integer, String> cache = observedRows(nodes.start()).build(database);

    inRequest(() -> assertThat(cache.async().get(1)).isNotDone());
    eventually(() -> assertThat(started).anyMatch(span -> span.getName().endsWith("wait")));
    gate.open();
    first.join();

    eventually(() -> assertThat(spans()).contains("request > read(l2)"));
    assertThat(spans())
        .containsOnlyOnce("request > read(l2) > wait")
        .noneMatch(path -> path.contains("wait >") || path.contains("load"));
  }

  @Test
  void aRefreshAndWhatItsLoaderObservesLieUnderTheReaderThatSetItOff() {
    CompletableFuture<ContextView> insideLoader = new CompletableFuture<>();
    TieredCache<Integer, String> cache =
        observedRows(nodes.start(Nodes.Store.IN_PROCESS))
            .build(
                id -> {
                  insideLoader.complete(registry.getCurrentObservation().getContextView());
                  return "new";
                });
    cache.put(1, "old");
    cache.expire(1);

    inRequest(() -> cache.get(1));

    eventually(
        () ->
            assertThat(spans())
                .containsExactlyInAnyOrder(
                    "request > read(backup)",
                    "request > refresh(origin) > load",
                    "request > refresh(origin)"));
    assertThat(pathOf(insideLoader.join())).isEqualTo("request > refresh(origin) > load");
  }

  @Test
  void traceIdsSplitNoBulkRefreshButTenantsDo() {
    FakeTime time = new FakeTime();
    AtomicReference<Map<String, String>> mdc = new AtomicReference<>();
    TieredCache<Integer, String> cache =
        observedRows(nodes.start(time))
            .context(mdc::get, (captured, task) -> task.run())
            .maximumConcurrentLoads(2)
            .buildBulk(database);
    for (int id = 0; id < 6; id++) {
      int key = id;
      cache.put(key, "old");
      cache.expire(key);
      mdc.set(Map.of("tenant", "t" + id % 2, "traceId", "trace" + id, "spanId", "span" + id));
      inRequest(() -> cache.get(key));
    }

    eventually(
        () -> {
          time.advance(Duration.ofMillis(20));
          assertThat(database.queries())
              .containsExactlyInAnyOrder(Set.of(0, 2, 4), Set.of(1, 3, 5));
        });
  }

  @Test
  void aLoadThatFailsOrTimesOutIsAnError() {
    FakeTime time = new FakeTime();
    TieredCache<Integer, String> cache = observedRows(nodes.start(time)).build(database);
    database.holdNextQuery();
    CompletableFuture<String> hanging = cache.async().get(2);
    eventually(() -> assertThat(database.queries()).hasSize(1));
    time.advance(Duration.ofSeconds(31));
    assertThat(hanging).failsWithin(Nodes.PATIENCE);
    database.failWith(new IOException("down"));

    assertThatThrownBy(() -> cache.get(1)).isInstanceOf(LoadException.class);

    assertThat(spans())
        .containsExactly(
            "read(none)! > load!", "read(none)!", "read(none)! > load!", "read(none)!");
  }

  @Test
  void aStrictReadShowsItsRoundTrip() {
    TieredCache<Integer, String> cache = observedRows(nodes.start()).strictReads(true).build();

    inRequest(() -> cache.async().get(1).join());

    assertThat(spans()).contains("request > redis(sync)", "request > read(none)");
  }

  @ParameterizedTest
  @EnumSource
  void aHandlerThatThrowsHarmsNoCall(Style style) {
    ObservationRegistry broken = ObservationRegistry.create();
    broken
        .observationConfig()
        .observationHandler(
            new ObservationHandler<>() {
              @Override
              public boolean supportsContext(Observation.Context context) {
                return true;
              }

              @Override
              public void onScopeOpened(Observation.Context context) {
                throw new IllegalStateException("broken");
              }

              @Override
              public void onStop(Observation.Context context) {
                throw new IllegalStateException("broken");
              }
            });
    TieredCacheManager node = nodes.start();
    TieredCache<Integer, String> cache = style.build(rows(node), database);
    new TieredCacheObservations(node).bindTo(broken);

    assertThat(style.get(cache, 1)).isEqualTo("one");
    assertThat(broken.getCurrentObservation()).isNull();
  }

  @Test
  void aHitMakesNoObservationAndAllocatesNothing() {
    TieredCache<Integer, String> cache = observedRows(nodes.start(new FakeTime())).build(database);
    cache.put(1, "hot");
    ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();

    Stream.of(Style.values()).forEach(style -> style.get(cache, 1));
    eventually(
        () -> {
          long before = threads.getCurrentThreadAllocatedBytes();
          for (int i = 0; i < 50_000; i++) {
            cache.get(1);
          }
          assertThat(threads.getCurrentThreadAllocatedBytes() - before).isLessThan(1_000);
        });

    assertThat(started).isEmpty();
  }
}
