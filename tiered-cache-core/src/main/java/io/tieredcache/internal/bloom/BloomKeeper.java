package io.tieredcache.internal.bloom;

import static java.util.Objects.requireNonNull;

import io.tieredcache.BloomGuard;
import io.tieredcache.Health;
import io.tieredcache.StoreException;
import io.tieredcache.TieredCacheException;
import io.tieredcache.internal.bloom.FilterStore.Signal;
import io.tieredcache.internal.l2.ChangeFeed;
import io.tieredcache.internal.l2.L2;
import io.tieredcache.internal.l2.Place;
import io.tieredcache.internal.l2.Watchdog;
import io.tieredcache.internal.runtime.Alarm;
import io.tieredcache.internal.runtime.Clock;
import io.tieredcache.internal.runtime.Futures;
import io.tieredcache.internal.runtime.Millis;
import io.tieredcache.internal.runtime.Scheduler;
import io.tieredcache.internal.runtime.Text;
import io.tieredcache.internal.runtime.Tokens;
import io.tieredcache.spi.Change;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Keeps one cache's Bloom filter complete. A filter hears of changes from before its seeds or its
 * shared copy are read, so it holds every key that exists or was announced. A node without such a
 * filter lets all keys pass, and gets one in the background: from the store if the log still leads
 * from there to now, else by asking the others for a newer copy, else by seeding under the lease.
 *
 * <p>After a routine seeding, the other nodes keep their filters until they have the new one. After
 * a requested one they drop them at once, since the user may know of keys that nobody announced.
 *
 * @param <K> the type of keys
 */
public final class BloomKeeper<K> {
  private static final long RETRY_MILLIS = 100;
  private static final long ANSWER_MILLIS = 3_000;
  private static final long FAILURE_PAUSE_MILLIS = 5_000;
  private static final long STORE_CHECK_MILLIS = 60_000;
  private static final long SEEDING_MILLIS = Duration.ofHours(1).toMillis();

  private final ChangeFeed feed;
  private final Watchdog watchdog;
  private final Executor background;
  private final Clock clock;
  private final long rebuildMillis;
  private final Seeder<K> seeder;
  private final FilterStore store;
  private final Alarm alarm;
  private final AtomicBoolean working = new AtomicBoolean();
  private final AtomicReference<@Nullable CompletableFuture<Void>> requested =
      new AtomicReference<>();
  private final AtomicLong wantedCopy = new AtomicLong();

  /** The filter in service and the one being prepared; both hear of every change. */
  private final List<KeyFilter> listening = new CopyOnWriteArrayList<>();

  private volatile @Nullable KeyFilter active;

  /** The changes after these places may have come while no filter was in service. */
  private volatile List<Place> unheardSince;

  private volatile long workAt;
  private volatile long seedAt;
  private volatile long checkStoreAt;
  private volatile boolean closed;

  // Only the one task that is working uses these.
  private long uselessCopy;
  private long answerDueAt;

  public BloomKeeper(
      String cache,
      BloomGuard<K> settings,
      Function<K, String> encoder,
      L2 l2,
      ChangeFeed feed,
      Watchdog watchdog,
      Scheduler scheduler) {
    this.feed = feed;
    this.watchdog = watchdog;
    background = scheduler::runUserCode;
    clock = scheduler.clock();
    rebuildMillis = Millis.of(settings.rebuildInterval());
    seeder = new Seeder<>(settings, encoder, clock);
    store = new FilterStore(cache, l2, feed, clock);
    alarm = new Alarm(Health.Part.BLOOM_FILTER, "The Bloom filter of cache " + Text.quote(cache));
    unheardSince = feed.places();
  }

  /** Returns whether the key is unknown. That counts only if it still holds after a sync. */
  public boolean excludes(String key) {
    KeyFilter filter = active;
    return filter != null && !filter.bits.mightContain(key) && !filter.isVoid;
  }

  /** Takes a change of the guarded cache or of the internal one. */
  public void onChange(Change change) {
    listening.forEach(filter -> apply(change, filter));
    long wanted = store.numberIn(change, Signal.WANTED);
    if (wanted != 0) {
      wantedCopy.set(wanted);
    }
  }

  private void apply(Change change, KeyFilter filter) {
    if (isAnnouncement(change)) {
      filter.bits.put(requireNonNull(change.key()));
    } else if (change.cache().equals(store.cache) || replaces(change, Signal.REBUILT, filter)) {
      filter.isOutdated = true;
      filter.isVoid = true;
    } else if (replaces(change, Signal.SEEDED, filter)) {
      filter.isOutdated = true;
    }
  }

  private boolean isAnnouncement(Change change) {
    return change.key() != null && change.cache().equals(store.cache);
  }

  private boolean replaces(Change change, Signal signal, KeyFilter filter) {
    long seeding = store.numberIn(change, signal);
    return seeding != 0 && seeding != filter.seedingId;
  }

  public void onMissedChanges() {
    listening.forEach(filter -> filter.isVoid = true);
  }

  public CompletableFuture<Void> rebuild() {
    CompletableFuture<Void> request = request();
    seedAt = 0;
    workAt = 0;
    tick();
    return request.copy();
  }

  private CompletableFuture<Void> request() {
    return requireNonNull(
        requested.updateAndGet(old -> old == null ? new CompletableFuture<>() : old));
  }

  public void report(List<Health.Problem> problems) {
    updateAlarm();
    alarm.report(problems);
  }

  private synchronized void updateAlarm() {
    KeyFilter filter = active;
    if (filter == null || filter.isVoid) {
      if (!alarm.isRaised()) {
        alarm.raiseQuietly("is not ready, so all keys pass");
      }
    } else if (!isStale(filter)) {
      alarm.clear();
    }
  }

  public void tick() {
    if (closed) {
      failRequest(new IllegalStateException("The cache is closed"));
      return;
    }
    updateAlarm();
    List<Place> places = feed.places(); // Read first, so that a later clear is after it.
    KeyFilter filter = current();
    if (filter != null) {
      unheardSince = places;
    }
    long now = clock.now();
    boolean due =
        filter == null
            || (now >= seedAt && (requested.get() != null || isStale(filter)))
            || wantedCopy.get() != 0
            || now >= checkStoreAt;
    if (due && now >= workAt && working.compareAndSet(false, true)) {
      background.execute(this::work);
    }
  }

  public void close() {
    closed = true;
    onMissedChanges();
    seeder.interrupt();
    tick();
  }

  private @Nullable KeyFilter current() {
    KeyFilter filter = active;
    return filter != null && filter.isCurrent() ? filter : null;
  }

  private boolean isStale(KeyFilter filter) {
    return seeder.isFull(filter) || clock.now() - filter.seededAt >= rebuildMillis;
  }

  private void work() {
    long pause = RETRY_MILLIS;
    try {
      if (requested.get() != null || current() != null || !adoptOrAwait()) {
        workUnderLease();
      }
    } catch (IOException | RuntimeException | Error e) {
      failRequest(e);
      if (!closed && !(e instanceof StoreException)) { // Redis has an alarm of its own.
        alarm.raise("could not be shared: " + e);
        pause = FAILURE_PAUSE_MILLIS;
      }
    } finally {
      listening.removeIf(filter -> !filter.equals(active));
      workAt = clock.now() + pause;
      working.set(false);
    }
  }

  private void failRequest(Throwable cause) {
    CompletableFuture<Void> request = requested.getAndSet(null);
    if (request != null) {
      request.completeExceptionally(cause);
    }
  }

  /** Returns false if only seeding can help. */
  private boolean adoptOrAwait() throws IOException {
    FilterStore.Index index = store.index();
    if (index == null) {
      return false;
    }
    if (index.copyId() == uselessCopy) {
      return clock.now() < answerDueAt;
    }
    KeyFilter filter = active;
    if (filter == null || !filter.isOutdated || filter.seedingId != index.seedingId()) {
      Futures.await(feed.sync()); // Otherwise late news of an older seeding would outdate the copy.
      filter = store.fetch(index);
      if (filter != null && catchUp(filter, index.places()) && !filter.isOutdated) {
        activate(filter);
        return true;
      }
    }
    uselessCopy = index.copyId();
    if (filter != null && filter.isOutdated) {
      answerDueAt = 0;
      return false;
    }
    answerDueAt = clock.now() + ANSWER_MILLIS;
    store.send(Signal.WANTED, index.copyId());
    return true;
  }

  private boolean catchUp(KeyFilter filter, List<Place> places) {
    listening.add(filter);
    return Futures.await(feed.changesSince(places, change -> apply(change, filter)));
  }

  private void activate(KeyFilter filter) {
    checkStoreAt = clock.now() + STORE_CHECK_MILLIS;
    active = filter;
  }

  private void workUnderLease() throws IOException {
    long token = Tokens.next();
    if ((current() == null && clock.now() < seedAt) || !store.lease(token)) {
      return;
    }
    Watchdog.Watch watch =
        watchdog.watch(
            clock.now() + SEEDING_MILLIS, () -> List.of(store.renewal(token)), this::giveUp);
    try {
      Futures.await(feed.sync()); // The last holder may have done the work already.
      KeyFilter filter = current();
      long wanted = wantedCopy.getAndSet(0);
      FilterStore.Index index = store.index();
      checkStoreAt = clock.now() + STORE_CHECK_MILLIS;
      if (filter != null && (index == null || index.copyId() == wanted)) {
        store.put(filter);
      }
      boolean needed =
          filter != null ? isStale(filter) : index == null || index.copyId() == uselessCopy;
      if ((needed || requested.get() != null) && clock.now() >= seedAt) {
        seed(requested.getAndSet(null));
      }
    } finally {
      watch.end();
      store.release(token);
    }
  }

  private void giveUp() {
    listening.stream()
        .filter(filter -> !filter.equals(active))
        .forEach(filter -> filter.isVoid = true);
    seeder.interrupt();
  }

  private void seed(@Nullable CompletableFuture<Void> request) {
    CompletableFuture<Void> outcome = request != null ? request : new CompletableFuture<>();
    long startedAt = clock.now();
    try {
      KeyFilter filter = build();
      if (filter.isVoid) {
        // The pause keeps frequent clears from having the origin scanned all the time.
        seedAt = clock.now() + (clock.now() - startedAt);
        if (request != null) {
          Futures.forward(request(), request);
          tick(); // This fails the request if the cache has closed.
        }
        return;
      }
      activate(filter);
      boolean shared = store.put(filter);
      // Without a copy, each node would seed and outdate the others in turn.
      if (request != null || shared) {
        store.send(request != null ? Signal.REBUILT : Signal.SEEDED, filter.seedingId);
      }
      outcome.complete(null);
    } catch (Exception | Error e) {
      Throwable cause = e instanceof ExecutionException ? requireNonNull(e.getCause()) : e;
      seedAt = clock.now() + FAILURE_PAUSE_MILLIS;
      if (!closed) {
        alarm.raise("could not be built: " + cause);
      }
      outcome.completeExceptionally(
          new TieredCacheException(alarm.subject() + " could not be built: " + cause, cause));
    }
  }

  private KeyFilter build() throws ExecutionException, InterruptedException {
    KeyFilter filter = active;
    do {
      filter = seeder.successorOf(filter);
      listening.removeIf(other -> !other.equals(active));
      listening.add(filter);
      if (closed) {
        filter.isVoid = true;
      } else {
        addUnheardKeys(filter);
        seeder.fill(filter);
      }
    } while (!filter.isVoid && seeder.isFull(filter));
    return filter;
  }

  /** Keys announced just after a start or a clear count too, even if the seeds lag behind. */
  private void addUnheardKeys(KeyFilter filter) {
    if (current() == null) {
      Futures.await(
          feed.changesSince(
              unheardSince,
              change -> {
                if (isAnnouncement(change)) {
                  apply(change, filter);
                }
              }));
    }
  }
}
