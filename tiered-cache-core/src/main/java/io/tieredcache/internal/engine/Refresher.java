package io.tieredcache.internal.engine;

import com.google.common.collect.Lists;
import io.tieredcache.internal.origin.RefreshLimit;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;

/**
 * Reloads keys in the background, with the cache's own loader. While it is busy with a key, be that
 * queued, loading or backing off, this node serves the key's backup without asking Redis.
 *
 * <p>A bulk query that fails is repeated in halves, so that one bad row holds up no other.
 */
final class Refresher<K, V> {
  /** Past this a request is dropped; the key's next reader makes it again. */
  private static final int MAX_KEYS = 100_000;

  private static final int BULK_KEYS = 1_000;
  private static final int BULK_QUERIES = 2;

  /** Before a bulk query that could take more keys, so that a fast origin gets large batches. */
  private static final long BULK_PAUSE_MILLIS = 20;

  /** After this many outages in a row the origin is to blame, and halving stops. */
  private static final int MAX_OUTAGES = 16;

  /** How soon to look again while another node refreshes. */
  private static final long RECHECK_MILLIS = 50;

  private final Engine<K, V> engine;
  private final Origin<K, V> origin;
  private final RefreshLimit limit;
  private final int maxRunning;
  private final Set<K> busy = ConcurrentHashMap.newKeySet();

  // Guarded by this.
  private final Map<Executor, Deque<Map.Entry<K, String>>> queues = new LinkedHashMap<>();
  private int running;

  Refresher(Engine<K, V> engine, Origin<K, V> origin, int maximumConcurrentLoads) {
    this.engine = engine;
    this.origin = origin;
    this.limit = engine.node.refreshLimit;
    int half = Math.min(limit.placesPerCache(), Math.max(1, maximumConcurrentLoads / 2));
    this.maxRunning = origin.bulk() ? Math.min(BULK_QUERIES, half) : half;
  }

  boolean isBusyWith(K key) {
    return busy.contains(key);
  }

  void request(K key, String text, Executor context) {
    if (busy.size() >= MAX_KEYS || !busy.add(key)) {
      return;
    }
    synchronized (this) {
      queues.computeIfAbsent(context, unused -> new ArrayDeque<>()).add(Map.entry(key, text));
      if (running == maxRunning) {
        return;
      }
      running++;
    }
    scheduleNext();
  }

  private void scheduleNext() {
    if (origin.bulk() && !hasBacklog()) {
      engine.clock.after(BULK_PAUSE_MILLIS, () -> limit.acquire(this::runNext));
    } else {
      limit.acquire(this::runNext);
    }
  }

  private synchronized boolean hasBacklog() {
    return queues.size() > 1 || queues.values().stream().anyMatch(keys -> keys.size() >= BULK_KEYS);
  }

  private void runNext() {
    List<Flight<K, V>> flights = takeBatch();
    if (flights.isEmpty()) {
      limit.release();
    } else {
      refresh(new ArrayDeque<>(List.of(flights)), 0);
    }
  }

  /** Runs the queries one after another, in one place of the limit. */
  private void refresh(Deque<List<Flight<K, V>>> queries, int outagesInARow) {
    List<Flight<K, V>> flights = queries.pop();
    new Read<>(engine, flights.get(0).caller, Read.Mode.REFRESH, origin).start(flights);
    Flight.allLanded(flights)
        .thenRunAsync(
            () -> {
              int outages = flights.stream().anyMatch(Refresher::metOutage) ? outagesInARow + 1 : 0;
              List<Flight<K, V>> retries = conclude(flights, outages < MAX_OUTAGES);
              Lists.partition(retries, Math.max(1, (retries.size() + 1) / 2))
                  .forEach(queries::push);
              if (queries.isEmpty()) {
                limit.release();
                scheduleNext();
              } else {
                refresh(queries, outages);
              }
            },
            engine.node.steps);
  }

  private static boolean metOutage(Flight<?, ?> flight) {
    Failure failure = flight.result.join().failure();
    return failure != null && failure.isOutage();
  }

  /** Takes keys of one context, and sends that to the back, so that contexts take turns. */
  private synchronized List<Flight<K, V>> takeBatch() {
    if (queues.isEmpty() || engine.isClosed()) {
      running--;
      return List.of();
    }
    // No look-up by context, which its caller may have altered since.
    var contexts = queues.entrySet().iterator();
    var first = contexts.next();
    Executor context = first.getKey();
    Deque<Map.Entry<K, String>> queue = first.getValue();
    contexts.remove();
    Caller caller = new Caller.Detached(engine.node, context, null);
    List<Flight<K, V>> flights = new ArrayList<>();
    while (!queue.isEmpty() && flights.size() < (origin.bulk() ? BULK_KEYS : 1)) {
      Map.Entry<K, String> next = queue.remove();
      flights.add(new Flight<>(next.getKey(), next.getValue(), caller));
    }
    if (!queue.isEmpty()) {
      queues.merge(
          context,
          queue,
          (twin, rest) -> {
            twin.addAll(rest);
            return twin;
          });
    }
    return flights;
  }

  /** Ends the work on each key, and returns new flights for those to try in smaller queries. */
  private List<Flight<K, V>> conclude(List<Flight<K, V>> flights, boolean mayHalve) {
    List<Flight<K, V>> retries = new ArrayList<>();
    for (Flight<K, V> flight : flights) {
      Found<V> found = flight.result.join();
      Failure failure = found.failure();
      if (found.isOpen() || (failure != null && failure.kind() == Failure.Kind.DECLINED)) {
        rest(flight.key, RECHECK_MILLIS);
      } else if (failure == null || engine.isClosed()) {
        busy.remove(flight.key);
      } else if (failure.ofSeveralKeys() && mayHalve) {
        Flight<K, V> retry = new Flight<>(flight.key, flight.text, flight.caller);
        retry.isRetry = true;
        retries.add(retry);
      } else {
        rest(flight.key, Lifetimes.backOff(found.entry(), engine.clock.now()));
        engine.listeners.refreshFailed(flight.key, failure.cause());
      }
    }
    return retries;
  }

  private void rest(K key, long millis) {
    engine.clock.after(millis, () -> busy.remove(key));
  }
}
