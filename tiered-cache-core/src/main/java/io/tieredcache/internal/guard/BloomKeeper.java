package io.tieredcache.internal.guard;

import static java.util.Objects.requireNonNull;

import com.google.common.hash.BloomFilter;
import com.google.common.hash.Funnels;
import io.tieredcache.BloomGuard;
import io.tieredcache.Health;
import io.tieredcache.StoreException;
import io.tieredcache.internal.store.SharedTier;
import io.tieredcache.internal.util.Alarm;
import io.tieredcache.internal.util.Clock;
import io.tieredcache.internal.util.Futures;
import io.tieredcache.internal.util.Millis;
import io.tieredcache.internal.util.Text;
import io.tieredcache.internal.util.Tokens;
import io.tieredcache.spi.Change;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Keeps one cache's Bloom filter complete. A filter hears of changes from before its seeds or its
 * shared copy are read, so it holds every key that exists or was announced. A node without such a
 * filter lets all keys pass, and gets one in the background: from the shelf if the log still leads
 * from there to now, else by asking the others for a newer copy, else by seeding under the lease.
 *
 * @param <K> the type of keys
 */
public final class BloomKeeper<K> {
  private static final long WAIT_MILLIS = 200;
  private static final long ANSWER_MILLIS = 2_000;
  private static final long FAILURE_PAUSE_MILLIS = 5_000;
  private static final long SEEDING_MILLIS = Duration.ofHours(1).toMillis();

  /** Room for new keys, so that the filter does not start out full. */
  private static final double HEADROOM = 1.25;

  /** What the keeper needs of its node. */
  public record Services(SharedTier shared, Watchdog watchdog, Clock clock, Executor background) {}

  private final BloomGuard<K> settings;
  private final Function<K, String> encoder;
  private final Services services;
  private final FilterShelf shelf;
  private final Alarm alarm;
  private final AtomicBoolean working = new AtomicBoolean();
  private final AtomicReference<@Nullable CompletableFuture<Void>> requested =
      new AtomicReference<>();
  private final AtomicLong wantedCopy = new AtomicLong();

  /** The filter in service and the one being prepared; both hear of every change. */
  private final List<KeyFilter> listening = new CopyOnWriteArrayList<>();

  private volatile @Nullable KeyFilter active;
  private volatile long notBefore;
  private volatile boolean closed;

  // Only the one task that is working uses these.
  private long lastSeeds;
  private long uselessCopy;
  private long answerDueAt;

  public BloomKeeper(
      String cache, BloomGuard<K> settings, Function<K, String> encoder, Services services) {
    this.settings = settings;
    this.encoder = encoder;
    this.services = services;
    shelf = new FilterShelf(cache, services.shared(), services.clock());
    alarm = new Alarm(Health.Part.BLOOM_FILTER, "The Bloom filter of cache " + Text.quote(cache));
  }

  /** Returns whether the key is unknown. That counts only if it still holds after a sync. */
  public boolean excludes(String key) {
    KeyFilter filter = active;
    return filter != null && !filter.bits.mightContain(key) && !filter.isVoid;
  }

  /** Takes a change of the guarded cache or of the internal one. */
  public void onChange(Change change) {
    listening.forEach(filter -> apply(change, filter));
    if (change.cache().equals(SharedTier.INTERNAL_CACHE) && shelf.wantedIn(change) != 0) {
      wantedCopy.set(shelf.wantedIn(change));
    }
  }

  private void apply(Change change, KeyFilter filter) {
    if (change.cache().equals(SharedTier.INTERNAL_CACHE)) {
      // A newer seeding may know keys that nobody announced.
      long seeding = shelf.seedingIn(change);
      if (seeding != 0 && seeding != filter.seedingId) {
        filter.isVoid = true;
      }
    } else if (change.cache().equals(shelf.cache)) {
      if (change.key() == null) {
        filter.isVoid = true;
      } else {
        filter.bits.put(change.key());
      }
    }
  }

  public void onMissedChanges() {
    listening.forEach(filter -> filter.isVoid = true);
  }

  public CompletableFuture<Void> rebuild() {
    CompletableFuture<Void> request =
        requireNonNull(
            requested.updateAndGet(old -> old == null ? new CompletableFuture<>() : old));
    notBefore = 0;
    tick();
    return request.copy();
  }

  public void report(List<Health.Problem> problems) {
    if (usable() == null && !alarm.isRaised()) {
      alarm.raiseQuietly("is not ready, so all keys pass");
    }
    if (usable() == null || isStale(usable())) {
      alarm.report(problems);
    }
  }

  public void tick() {
    KeyFilter filter = usable();
    boolean due =
        filter == null || isStale(filter) || requested.get() != null || wantedCopy.get() != 0;
    if (closed) {
      failRequest(requested.getAndSet(null), new IllegalStateException("The cache is closed"));
    } else if (due && services.clock().now() >= notBefore && working.compareAndSet(false, true)) {
      services.background().execute(this::work);
    }
  }

  public void close() {
    closed = true;
    tick();
  }

  private @Nullable KeyFilter usable() {
    KeyFilter filter = active;
    return filter == null || filter.isVoid ? null : filter;
  }

  private boolean isStale(@Nullable KeyFilter filter) {
    return filter != null
        && (filter.bits.expectedFpp() > settings.falsePositiveRate()
            || services.clock().now() - filter.seededAt >= Millis.of(settings.rebuildInterval()));
  }

  private void work() {
    long pause = WAIT_MILLIS;
    try {
      if (requested.get() != null || usable() != null || !adoptOrAwait()) {
        workUnderLease();
      }
    } catch (StoreException e) {
      failRequest(requested.getAndSet(null), e);
    } catch (Exception e) {
      alarm.raise("could not be built: " + e);
      pause = FAILURE_PAUSE_MILLIS;
    } finally {
      listening.removeIf(filter -> filter != active);
      notBefore = services.clock().now() + pause;
      working.set(false);
    }
  }

  private static void failRequest(@Nullable CompletableFuture<Void> request, Throwable cause) {
    if (request != null) {
      request.completeExceptionally(cause);
    }
  }

  /** Returns false if only seeding can help. */
  private boolean adoptOrAwait() throws IOException {
    FilterShelf.Index index = shelf.index();
    if (index == null) {
      return false;
    }
    if (index.copyId() == uselessCopy) {
      return services.clock().now() < answerDueAt;
    }
    Futures.await(
        services.shared().sync()); // Or an older seeding, heard of late, would void the copy.
    KeyFilter filter = shelf.fetch(index);
    if (filter != null) {
      listening.add(filter);
      boolean complete =
          Futures.await(
              services.shared().changesSince(index.places(), change -> apply(change, filter)));
      if (complete && !filter.isVoid) {
        activate(filter);
        return true;
      }
    }
    uselessCopy = index.copyId();
    if (filter != null && filter.isVoid) {
      answerDueAt = 0;
      return false;
    }
    answerDueAt = services.clock().now() + ANSWER_MILLIS;
    shelf.askForNewerThan(index);
    return true;
  }

  private void workUnderLease() throws Exception {
    long token = Tokens.next();
    if (!shelf.lease(token)) {
      return;
    }
    Watchdog.Watch watch =
        services
            .watchdog()
            .watch(
                services.clock().now() + SEEDING_MILLIS,
                () -> List.of(shelf.renewal(token)),
                () -> {});
    try {
      // The last holder may have done the work already.
      Futures.await(services.shared().sync());
      KeyFilter filter = usable();
      long wanted = wantedCopy.getAndSet(0);
      FilterShelf.Index index = shelf.index();
      if (requested.get() != null || isStale(filter)) {
        seed();
      } else if (filter == null) {
        if (index == null || index.copyId() == uselessCopy) {
          seed();
        }
      } else if (index == null || index.copyId() == wanted) {
        shelf.put(filter);
      }
    } finally {
      watch.end();
      shelf.release(token);
    }
  }

  private void seed() throws Exception {
    CompletableFuture<Void> request = requested.getAndSet(null);
    try {
      KeyFilter filter;
      long capacity;
      do {
        capacity = Math.max((long) (settings.expectedKeys() * HEADROOM), 2 * lastSeeds);
        filter = readSeeds(capacity);
      } while (!closed && (filter.isVoid || filter.seeds > capacity));
      if (closed) {
        throw new IllegalStateException("The cache is closed");
      }
      activate(filter);
      shelf.put(filter);
      shelf.announce(filter);
    } catch (Exception | Error e) {
      failRequest(request, e);
      throw e;
    }
    if (request != null) {
      request.complete(null);
    }
  }

  private KeyFilter readSeeds(long capacity) throws Exception {
    KeyFilter filter =
        new KeyFilter(
            Tokens.next(),
            services.clock().now(),
            0,
            BloomFilter.create(
                Funnels.unencodedCharsFunnel(), capacity, settings.falsePositiveRate()));
    listening.removeIf(other -> other != active);
    listening.add(filter);
    LongAdder seeds = new LongAdder();
    try (Stream<? extends K> keys = settings.seeds().call()) {
      keys.takeWhile(key -> !closed)
          .forEach(
              key -> {
                filter.bits.put(encoder.apply(key));
                seeds.increment();
              });
    }
    lastSeeds = seeds.sum();
    filter.seeds = lastSeeds;
    return filter;
  }

  private void activate(KeyFilter filter) {
    lastSeeds = filter.seeds;
    active = filter;
    alarm.clear();
  }
}
