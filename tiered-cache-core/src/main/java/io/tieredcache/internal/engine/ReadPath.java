package io.tieredcache.internal.engine;

import com.google.common.base.Throwables;
import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import io.tieredcache.LoadException;
import io.tieredcache.Lookup;
import io.tieredcache.Lookup.Source;
import io.tieredcache.TieredCacheException;
import io.tieredcache.internal.engine.Read.Mode;
import io.tieredcache.internal.l1.Entry;
import io.tieredcache.internal.runtime.Futures;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Where reads begin and end: probes L1, hands misses to a {@link Read}, and makes the answers. */
final class ReadPath<K, V> {
  /** The most keys in flight for one call, and so in one origin query. */
  private static final int SLICE_KEYS = 10_000;

  /** How many keys of an asynchronous bulk call a single-key loader works on at once. */
  private static final int ASYNC_WIDTH = 16;

  /** After so many L2 hits in a row, a read peeks first, and asks for a lease only if it must. */
  private static final int STREAK = 4;

  private final Engine<K, V> engine;

  /** Races only blur it. */
  private int hitsInARow;

  ReadPath(Engine<K, V> engine) {
    this.engine = engine;
  }

  /** A peek costs Redis a fifth of a read that may lease, but a miss then takes a second trip. */
  boolean expectsHits() {
    return hitsInARow >= STREAK;
  }

  void noteHit(boolean hit) {
    if (!hit || !expectsHits()) {
      hitsInARow = hit ? hitsInARow + 1 : 0;
    }
  }

  /** Returns the answer if this node has it without asking anybody, else null. */
  @Nullable Found<V> probe(K key) {
    engine.checkOpen();
    Entry<V> entry = engine.local.find(key);
    if (entry == null) {
      if (engine.keyValidator.test(key)) {
        return null;
      }
      engine.counters.validatorRejections.increment();
      return Found.of(null, Source.GUARD);
    }
    Refresher<K, V> refresher = engine.refresher;
    long now = engine.clock.now();
    if (engine.confirmation.mustCatchUp(now)) {
      return null;
    }
    long freshUntil = engine.confirmation.freshUntil(entry);
    engine.local.countHit(key, entry, ThreadLocalRandom.current().nextLong());
    if (now < freshUntil) {
      if (now >= entry.quietUntil && refresher != null && !refresher.isBusyWith(key)) {
        String text = engine.textOf(key);
        refresher.request(engine.keys.own(key, text), text, engine.context.get());
      }
      return Found.of(entry, Source.L1);
    }
    boolean servable = entry.hasValue() && now < freshUntil + engine.lifetimes.served;
    return servable && refresher != null && refresher.isBusyWith(key)
        ? Found.of(entry, Source.BACKUP)
        : null;
  }

  /** Like {@link #fetch}, for a caller that waits. */
  Found<V> await(K key, @Nullable Origin<K, V> origin) {
    Mailbox caller = new Mailbox(engine);
    Flight<K, V> flight = start(key, caller, modeFor(origin), origin);
    return answer(flight, caller.await(flight.result), origin != null);
  }

  /** Reads a key that the probe could not answer. Without an origin, it only peeks. */
  CompletableFuture<Found<V>> fetch(K key, Caller caller, @Nullable Origin<K, V> origin) {
    Flight<K, V> flight = start(key, caller, modeFor(origin), origin);
    return flight.result.thenApplyAsync(found -> answer(flight, found, origin != null), caller);
  }

  private static Mode modeFor(@Nullable Origin<?, ?> origin) {
    return origin == null ? Mode.PEEK : Mode.LOAD;
  }

  private Flight<K, V> start(K key, Caller caller, Mode mode, @Nullable Origin<K, V> origin) {
    Flight<K, V> flight = flightOf(key, caller);
    new Read<>(engine, caller, mode, origin).start(List.of(flight));
    return flight;
  }

  private Flight<K, V> flightOf(K key, Caller caller) {
    String text = engine.textOf(key);
    return new Flight<>(engine.keys.own(key, text), text, caller);
  }

  CompletableFuture<Found<V>> reload(K key, Caller caller) {
    Origin<K, V> origin = engine.requireOrigin("refresh");
    K own = engine.keys.own(key, engine.textOfStorable(key));
    return (caller.thread() == null ? engine.asyncWrites : engine.writes)
        .expire(own)
        .thenComposeAsync(expired -> start(own, caller, Mode.RELOAD, origin).result, caller)
        .thenApplyAsync(this::answerReload, caller);
  }

  CompletableFuture<Map<K, V>> getAll(
      Iterable<? extends K> keys, Caller caller, @Nullable Origin<K, V> origin) {
    // Holds every key from the start, so that the order is the caller's and later steps only set.
    // Missing keys are copied, as an asynchronous caller may alter its own meanwhile.
    Map<K, @Nullable V> answers =
        keys instanceof Collection<?> all
            ? Maps.newLinkedHashMapWithExpectedSize(all.size())
            : new LinkedHashMap<>();
    List<Flight<K, V>> missing = new ArrayList<>();
    for (K key : keys) {
      if (!answers.containsKey(key)) {
        Entry<V> hit = engine.hit(key);
        Found<V> found = hit == null ? probe(key) : null;
        if (hit != null) {
          answers.put(key, engine.values.valueOf(hit));
        } else if (found != null) {
          answers.put(key, engine.values.valueOf(answer(key, found, false)));
        } else {
          Flight<K, V> flight = flightOf(key, caller);
          missing.add(flight);
          answers.put(engine.keys.own(key, flight.text), null);
        }
      }
    }
    return Futures.inTurn(
            Lists.partition(missing, SLICE_KEYS),
            caller,
            slice -> fetchAll(slice, caller, origin, answers))
        .thenApply(done -> withoutNulls(answers));
  }

  @SuppressWarnings("NullAway") // No null is left in it.
  private static <K, V> Map<K, V> withoutNulls(Map<K, @Nullable V> answers) {
    answers.values().removeIf(Objects::isNull);
    return Collections.unmodifiableMap(answers);
  }

  /** A single-key loader gets its keys in turn, so that no lease waits for the loads before it. */
  private CompletableFuture<Void> fetchAll(
      List<Flight<K, V>> flights,
      Caller caller,
      @Nullable Origin<K, V> origin,
      Map<K, @Nullable V> answers) {
    boolean bulk = origin != null && origin.bulk();
    new Read<>(engine, caller, bulk ? Mode.LOAD : Mode.PEEK, origin).start(flights);
    return Flight.allLanded(flights)
        .thenComposeAsync(
            landed -> {
              List<K> unloaded = new ArrayList<>();
              for (Flight<K, V> flight : flights) {
                Found<V> found = flight.result.join();
                if (origin != null && !bulk && found.isOpen()) {
                  unloaded.add(flight.key);
                } else {
                  answers.replace(flight.key, engine.values.valueOf(answer(flight, found, bulk)));
                }
              }
              return loadEach(unloaded, caller, origin, answers);
            },
            caller);
  }

  private CompletableFuture<Void> loadEach(
      List<K> keys, Caller caller, @Nullable Origin<K, V> origin, Map<K, @Nullable V> answers) {
    if (keys.isEmpty()) {
      return Futures.done();
    }
    int width = caller.thread() == null ? ASYNC_WIDTH : 1;
    Function<K, CompletableFuture<Void>> load =
        key ->
            fetch(key, caller, origin)
                .thenAccept(
                    found -> {
                      V value = engine.values.valueOf(found);
                      synchronized (answers) {
                        answers.replace(key, value);
                      }
                    });
    return Futures.all(
        Lists.transform(
            Lists.partition(keys, (keys.size() + width - 1) / width),
            share -> Futures.inTurn(share, caller, load)));
  }

  /** The fallback gets a copy of the key, which it may keep. */
  private Found<V> answer(Flight<K, V> flight, Found<V> found, boolean loading) {
    K key = found.failure() == null ? flight.key : engine.keys.own(flight.key, flight.text);
    return answer(key, found, loading);
  }

  /**
   * Makes a caller's answer: the entry found; in an outage the backup or the fallback; else why
   * not.
   *
   * @param loading whether the read was to load, so that an open end means an interrupt
   */
  Found<V> answer(K key, Found<V> found, boolean loading) {
    Failure failure = found.failure();
    if (loading && found.isOpen()) {
      throw engine.interrupted();
    }
    engine.counters.countRead(found.source());
    if (failure == null || found.entry() != null) {
      return found;
    }
    if (engine.fallback != null
        && failure.isOutage()
        && failure.cause() instanceof LoadException refusal) {
      engine.counters.fallbacks.increment();
      return new Found<>(null, Source.FALLBACK, engine.fallback.apply(key, refusal), null);
    }
    throw rethrow(failure.cause());
  }

  private Found<V> answerReload(Found<V> found) {
    if (found.failure() != null) {
      throw rethrow(found.failure().cause());
    }
    if (found.isOpen()) {
      throw engine.interrupted();
    }
    return found;
  }

  Lookup<V> lookupOf(Found<V> found) {
    Entry<V> entry = found.entry();
    long age = entry == null ? 0 : Math.max(0, engine.clock.now() - entry.writtenAt);
    return new Lookup<>(engine.values.valueOf(found), found.source(), Duration.ofMillis(age));
  }

  /** Each caller of a shared load gets an exception with its own stack. */
  private static RuntimeException rethrow(Throwable failure) {
    if (failure instanceof LoadException shared) {
      return new LoadException(
          shared.reason(), String.valueOf(shared.getMessage()), shared.getCause());
    }
    Throwables.throwIfUnchecked(failure);
    return new TieredCacheException(failure.toString(), failure);
  }
}
