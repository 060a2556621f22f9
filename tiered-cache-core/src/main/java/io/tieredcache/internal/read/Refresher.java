package io.tieredcache.internal.read;

import com.google.common.collect.Lists;
import io.tieredcache.adapter.LoadScope;
import io.tieredcache.adapter.Span;
import io.tieredcache.internal.cache.CacheKey;
import io.tieredcache.internal.cache.Caller;
import io.tieredcache.internal.cache.EventDispatcher;
import io.tieredcache.internal.cache.ExpiryPolicy;
import io.tieredcache.internal.cache.LocalCache;
import io.tieredcache.internal.l1.Entry;
import io.tieredcache.internal.origin.RefreshLimit;
import io.tieredcache.internal.runtime.Scheduler;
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
 * Reloads keys in the background, with the cache's own loader. While a key is queued, loading or
 * backing off here, this node serves the key's backup without asking Redis.
 *
 * <p>A bulk query that fails is repeated in halves, so that one bad row holds up no other.
 */
public final class Refresher<K, V> {
  /** Past this a request is dropped; the key's next reader makes it again. */
  private static final int MAX_KEYS = 100_000;

  private static final int BULK_KEYS = 1_000;
  private static final int BULK_QUERIES = 2;

  /** A bulk query that could take more keys waits this long, so that batches stay large. */
  private static final long BULK_PAUSE_MILLIS = 20;

  /** After this many outages in a row the origin is to blame, and halving stops. */
  private static final int MAX_OUTAGES = 16;

  /** How soon to look again while another node refreshes. */
  private static final long RECHECK_MILLIS = 50;

  /** A key to refresh, and whose read found it due. Its entry may be gone when its turn comes. */
  private record Request<K>(CacheKey<K> key, List<String> givenTags, Executor context, Span span) {}

  private final LocalCache<K, V> cache;
  private final Origin<K, V> origin;
  private final MissHandler<K, V> misses;
  private final RefreshLimit limit;

  private final EventDispatcher<K> events;
  private final Scheduler scheduler;
  private final int maxRunning;
  private final Set<K> busy = ConcurrentHashMap.newKeySet();

  // Guarded by this.
  private final Map<Executor, Deque<Request<K>>> queuesByContext = new LinkedHashMap<>();
  private int running;

  public Refresher(
      LocalCache<K, V> cache,
      Origin<K, V> origin,
      MissHandler<K, V> misses,
      RefreshLimit limit,
      EventDispatcher<K> events,
      Scheduler scheduler,
      int maximumConcurrentLoads) {
    this.cache = cache;
    this.origin = origin;
    this.misses = misses;
    this.limit = limit;

    this.events = events;
    this.scheduler = scheduler;
    int half = Math.min(limit.placesPerCache(), Math.max(1, maximumConcurrentLoads / 2));
    this.maxRunning = origin.bulk() ? Math.min(BULK_QUERIES, half) : half;
  }

  boolean isBusyWith(K key) {
    return busy.contains(key);
  }

  void request(CacheKey<K> key, Entry<V> due, Executor context, Span span) {
    if (busy.size() >= MAX_KEYS || !busy.add(key.instance())) {
      return;
    }
    synchronized (this) {
      queuesByContext
          .computeIfAbsent(context, unused -> new ArrayDeque<>())
          .add(new Request<>(key, due.givenTags(), context, span));
      if (running == maxRunning) {
        return;
      }
      running++;
    }
    scheduleNext();
  }

  private void scheduleNext() {
    if (origin.bulk() && !hasBacklog()) {
      scheduler.clock().after(BULK_PAUSE_MILLIS, () -> limit.acquire(this::runNext));
    } else {
      limit.acquire(this::runNext);
    }
  }

  private synchronized boolean hasBacklog() {
    return queuesByContext.size() > 1
        || queuesByContext.values().stream().anyMatch(keys -> keys.size() >= BULK_KEYS);
  }

  private void runNext() {
    List<PendingRead<K, V>> reads = takeBatch();
    if (reads.isEmpty()) {
      limit.release();
    } else {
      refresh(new ArrayDeque<>(List.of(reads)), 0);
    }
  }

  /** Takes keys of one context, and sends that to the back, so that contexts take turns. */
  private synchronized List<PendingRead<K, V>> takeBatch() {
    if (queuesByContext.isEmpty() || cache.isClosed()) {
      running--;
      return List.of();
    }
    // The iterator removes the context, since its owner may have altered its hash code by now.
    var contexts = queuesByContext.entrySet().iterator();
    var first = contexts.next();
    Executor context = first.getKey();
    Deque<Request<K>> queue = first.getValue();
    contexts.remove();
    // A span has one parent, so a bulk query belongs to the trace of its first key.
    Request<K> oldest = queue.element();
    Caller caller = new Caller.Async(cache.steps, oldest.context(), LoadScope.NONE, oldest.span());
    List<PendingRead<K, V>> reads = new ArrayList<>();
    while (!queue.isEmpty() && reads.size() < (origin.bulk() ? BULK_KEYS : 1)) {
      Request<K> request = queue.remove();
      PendingRead<K, V> read = new PendingRead<>(request.key(), caller);
      read.givenTags = request.givenTags();
      reads.add(read);
    }
    Deque<Request<K>> ofEqualContext =
        queue.isEmpty() ? null : queuesByContext.putIfAbsent(context, queue);
    if (ofEqualContext != null) {
      ofEqualContext.addAll(queue);
    }
    return reads;
  }

  /** Runs the queries one after another, in one place of the limit. */
  private void refresh(Deque<List<PendingRead<K, V>>> queries, int outagesInARow) {
    List<PendingRead<K, V>> reads = queries.pop();
    misses.start(reads, ReadMode.REFRESH, origin, null);
    PendingRead.allCompleted(reads)
        .thenRunAsync(
            () -> {
              int outages = reads.stream().anyMatch(Refresher::metOutage) ? outagesInARow + 1 : 0;
              List<PendingRead<K, V>> retries = conclude(reads, outages < MAX_OUTAGES);
              Lists.partition(retries, Math.max(1, (retries.size() + 1) / 2))
                  .forEach(queries::push);
              if (queries.isEmpty()) {
                limit.release();
                scheduleNext();
              } else {
                refresh(queries, outages);
              }
            },
            scheduler.steps());
  }

  private static boolean metOutage(PendingRead<?, ?> read) {
    Failure failure = read.result.join().failure();
    return failure != null && failure.isOutage();
  }

  /** Ends the work on each key, and returns new reads for those to try in smaller queries. */
  private List<PendingRead<K, V>> conclude(List<PendingRead<K, V>> reads, boolean mayHalve) {
    List<PendingRead<K, V>> retries = new ArrayList<>();
    for (PendingRead<K, V> read : reads) {
      ReadResult<V> result = read.result.join();
      Failure failure = result.failure();
      if (result.isUnanswered() || (failure != null && failure.kind() == Failure.Kind.DECLINED)) {
        stayBusy(read.key, RECHECK_MILLIS);
      } else if (failure == null || cache.isClosed()) {
        busy.remove(read.key.instance());
      } else if (failure.ofSeveralKeys() && mayHalve) {
        PendingRead<K, V> retry = new PendingRead<>(read.key, read.caller);
        retry.isRetry = true;
        retry.givenTags = read.givenTags;
        retries.add(retry);
      } else {
        stayBusy(read.key, ExpiryPolicy.backOff(result.entry(), scheduler.clock().now()));
        events.refreshFailed(read.key, failure.cause());
      }
    }
    return retries;
  }

  private void stayBusy(CacheKey<K> key, long millis) {
    scheduler.clock().after(millis, () -> busy.remove(key.instance()));
  }
}
