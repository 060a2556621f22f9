package io.tieredcache.jcache;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.tieredcache.StoreException;
import io.tieredcache.adapter.Decision;
import io.tieredcache.adapter.EntryAccess.Isolation;
import io.tieredcache.adapter.Update;
import io.tieredcache.jcache.WorkingEntry.Effect;
import java.util.function.Consumer;
import java.util.function.Supplier;
import javax.cache.event.EventType;
import org.jspecify.annotations.Nullable;

/**
 * One call's work on one entry, as an atomic update: run its steps, write through, store, and then
 * count and announce the effect. The engine may repeat the steps; nothing else happens twice.
 *
 * <p>A writer runs under the key's lease, so that the origin and the cache see changes in one
 * order. If the lease is lost after the writer ran, that order is unknown, and the entry goes.
 */
final class Mutation<K, V> implements Decision<K, V> {

  enum Kind {
    /** Changes the entry whatever it holds, so that an invalidation can stand in for it. */
    BLIND,
    /** Like {@link #BLIND}, when the origin is up to date already. */
    MIRROR,
    /** Changes the entry whatever it holds, and returns the old value. */
    EXCHANGE,
    /** May leave the entry alone, on the word of Redis. */
    CONDITIONAL,
    /** May leave the entry alone, on the word of L1. */
    PROCESSOR,
    /** Only marks the entry, ahead of a bulk call to the origin. */
    CLAIM
  }

  private final JCache<K, V> cache;
  private final K key;
  private final Kind kind;
  private final Consumer<WorkingEntry<K, V>> steps;
  private final boolean writesThrough;

  private @Nullable Reading<K, V> claim;
  private boolean yields;
  private @Nullable Reading<K, V> reading;
  private @Nullable WorkingEntry<K, V> entry;
  private @Nullable Supplier<@Nullable V> stored;
  private boolean originChanged;

  Mutation(JCache<K, V> cache, K key, Kind kind, Consumer<WorkingEntry<K, V>> steps) {
    this.cache = cache;
    this.key = key;
    this.kind = kind;
    this.steps = steps;
    writesThrough = cache.backend.writesThrough() && kind != Kind.MIRROR;
  }

  /** Marks an entry, and returns null if Redis cannot take the mark. */
  static <K, V> @Nullable Reading<K, V> claim(JCache<K, V> cache, K key) {
    Mutation<K, V> marking = new Mutation<>(cache, key, Kind.CLAIM, entry -> {});
    try {
      cache.access.update(key, Isolation.LEASED, marking);
      return marking.reading;
    } catch (StoreException e) {
      return null;
    }
  }

  /**
   * Stores a value that the origin took or gave after the claim. If anything came between, the
   * entry is removed instead.
   *
   * @param yields whether to leave a value alone that has been stored since the claim
   */
  static <K, V> void mirror(
      JCache<K, V> cache, K key, V value, @Nullable Reading<K, V> claim, boolean yields) {
    Mutation<K, V> mutation = new Mutation<>(cache, key, Kind.MIRROR, e -> e.setValue(value));
    mutation.claim = claim;
    mutation.yields = yields;
    mutation.run();
  }

  /** Returns the entry as the last run of the steps left it. */
  @CanIgnoreReturnValue
  WorkingEntry<K, V> run() {
    return Calls.translating(() -> cache.events.inOrder(key, this::applyAndAnnounce));
  }

  private WorkingEntry<K, V> applyAndAnnounce() {
    long start = cache.statistics.start();
    boolean kept = false;
    try {
      kept = cache.access.update(key, isolation(), this).action() == Update.Action.KEEP;
    } catch (StoreException e) {
      invalidateInstead(e);
    } catch (RuntimeException e) {
      if (originChanged || kind == Kind.MIRROR) {
        cache.tiered.invalidate(key);
      }
      throw e;
    }
    WorkingEntry<K, V> done = requireNonNull(entry);
    if (kind != Kind.BLIND && kind != Kind.MIRROR) {
      cache.statistics.countRead(done.original() != null, start);
    }
    if (done.effect() == Effect.ACCESS) {
      cache.accesses.note(key);
    } else if (!kept) {
      announce(done, start);
    }
    return done;
  }

  private Isolation isolation() {
    if (writesThrough || claim != null) {
      return Isolation.LEASED;
    }
    boolean mustConfirm = kind == Kind.CONDITIONAL || (kind == Kind.PROCESSOR && cache.strictReads);
    return mustConfirm ? Isolation.SHARED : Isolation.LOCAL_FIRST;
  }

  /** The bus can record an invalidation when Redis cannot take the change. */
  private void invalidateInstead(StoreException failure) {
    if (!originChanged && kind != Kind.BLIND && kind != Kind.MIRROR) {
      throw failure;
    }
    if (entry == null) {
      runSteps(cache.tiered.getIfPresent(key));
    }
    cache.tiered.invalidate(key);
  }

  private void announce(WorkingEntry<K, V> done, long start) {
    boolean existed = done.original() != null;
    if (done.effect() == Effect.SET) {
      cache.statistics.countPuts(1, start);
    } else if (done.effect() == Effect.REMOVE && existed) {
      cache.statistics.countRemoval(start);
    }
    if (!cache.events.isHeard() || (!existed && !done.exists())) {
      return;
    }
    Reading<K, V> read = reading;
    K own = read != null ? read.key().get() : cache.access.copyOfKey(key);
    V before = read != null ? read.value().get() : done.original();
    V after = stored != null ? stored.get() : done.peek();
    EventType type =
        !done.exists() ? EventType.REMOVED : existed ? EventType.UPDATED : EventType.CREATED;
    cache.events.announce(type, own, before, after);
  }

  @Override
  public Update<V> apply(@Nullable V current) {
    if (kind == Kind.CLAIM) {
      return Update.claim();
    }
    if (originChanged) {
      return Update.remove();
    }
    WorkingEntry<K, V> working = runSteps(current);
    if (kind == Kind.MIRROR && working.exists() && !holdsClaim()) {
      boolean superseded = claim != null && claim.version() != requireNonNull(reading).version();
      return yields && superseded ? Update.keep() : Update.remove();
    }
    V value = working.peek();
    return switch (working.effect()) {
      case NONE, ACCESS -> Update.keep();
      // Even if Redis has no value: other sites, L1 copies and loads under way may.
      case REMOVE -> Update.remove();
      case LOAD -> cache.expiry.onCreation(Update.fill(requireNonNull(value)));
      case SET ->
          current == null
              ? cache.expiry.onCreation(Update.put(requireNonNull(value)))
              : cache.expiry.onUpdate(requireNonNull(value));
    };
  }

  private boolean holdsClaim() {
    return claim != null && claim.lease() == requireNonNull(reading).lease();
  }

  @CanIgnoreReturnValue
  private WorkingEntry<K, V> runSteps(@Nullable V current) {
    WorkingEntry<K, V> working = new WorkingEntry<>(cache, key, current);
    steps.accept(working);
    entry = working;
    if (writesThrough && working.effect() == Effect.SET) {
      cache.backend.write(key, requireNonNull(working.peek()));
      originChanged = true;
    } else if (writesThrough && working.effect() == Effect.REMOVE) {
      cache.backend.delete(key);
      originChanged = true;
    }
    return working;
  }

  /** A lease in a write-through cache may be a writer's, which must be waited for. */
  @Override
  public IfMissing ifMissing() {
    boolean unconditional = kind == Kind.BLIND || kind == Kind.MIRROR || kind == Kind.EXCHANGE;
    return unconditional && claim == null && !cache.backend.writesThrough()
        ? IfMissing.OVERTAKE
        : IfMissing.WAIT;
  }

  @Override
  public long claim() {
    return claim == null ? 0 : claim.lease();
  }

  @Override
  public void onRead(Reading<K, V> latest) {
    if (!originChanged) {
      reading = latest;
    }
  }

  @Override
  public void onStored(Supplier<@Nullable V> value) {
    stored = value;
  }
}
