package io.tieredcache.jcache.internal.entry;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.tieredcache.StoreException;
import io.tieredcache.TieredCache;
import io.tieredcache.adapter.Decision;
import io.tieredcache.adapter.Decision.Reading;
import io.tieredcache.adapter.EntryAccess;
import io.tieredcache.adapter.EntryAccess.Isolation;
import io.tieredcache.adapter.Update;
import io.tieredcache.jcache.internal.entry.WorkingEntry.Effect;
import io.tieredcache.jcache.internal.event.EventDispatcher;
import io.tieredcache.jcache.internal.event.EventSequencer.Ticket;
import io.tieredcache.jcache.internal.management.Statistics;
import io.tieredcache.jcache.internal.spec.Specification;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Supplier;
import javax.cache.event.EventType;
import org.jspecify.annotations.Nullable;

/**
 * Changes one entry as an atomic update: runs the call's steps, writes through, stores, and then
 * counts and announces the effect. The engine may repeat the steps; nothing else happens twice.
 *
 * <p>The user's writer runs under the key's lease, so that the origin and the cache see changes in
 * one order. If the lease is lost after it ran, that order is unknown, and the entry is removed.
 */
public final class EntryWriter<K, V> {
  public enum Kind {
    /** Changes the entry whatever it holds, so that an invalidation can stand in for it. */
    BLIND,
    /** Like {@link #BLIND}, when the origin is up to date already. */
    MIRROR,
    /** Changes the entry whatever it holds, and returns the old value. */
    EXCHANGE,
    /** May leave the entry alone, depending on what Redis holds. */
    CONDITIONAL,
    /** May leave the entry alone, depending on what L1 holds. */
    PROCESSOR
  }

  private final EntryAccess<K, V> access;
  private final TieredCache<K, V> cache;
  private final Origin<K, V> origin;
  private final Expiry expiry;
  private final AccessRecorder<K, V> accesses;
  private final EventDispatcher<K, V> events;
  private final Statistics statistics;
  private final BiConsumer<K, V> typeCheck;

  public EntryWriter(
      EntryAccess<K, V> access,
      Origin<K, V> origin,
      Expiry expiry,
      AccessRecorder<K, V> accesses,
      EventDispatcher<K, V> events,
      Statistics statistics,
      BiConsumer<K, V> typeCheck) {
    this.access = access;
    this.cache = access.withoutStrictReads();
    this.origin = origin;
    this.expiry = expiry;
    this.accesses = accesses;
    this.events = events;
    this.statistics = statistics;
    this.typeCheck = typeCheck;
  }

  /** Returns whether a put need not know the old value, and so takes one round trip. */
  boolean putsArePlain() {
    return expiry.ignoresOldValue && !origin.writesThrough() && !events.isHeard();
  }

  boolean removalsArePlain() {
    return !events.isHeard() && !statistics.isEnabled();
  }

  public void put(K key, V value) {
    if (putsArePlain()) {
      long start = statistics.start();
      cache.put(key, value);
      statistics.countPuts(1, start);
    } else {
      change(key, Kind.BLIND, entry -> entry.setValue(value));
    }
  }

  /** Removes the entry whatever it holds, and returns its value. */
  public @Nullable V remove(K key, Kind kind) {
    Mutation removal = new Mutation(key, kind, WorkingEntry::remove, null, false);
    // A writer must run first, and an event must take its place in line first.
    removal.mayRunAfterRemoval = !origin.writesThrough() && !events.isHeard();
    return removal.run().original();
  }

  /** Returns the entry as the last run of the steps left it. */
  @CanIgnoreReturnValue
  public WorkingEntry<K, V> change(K key, Kind kind, Consumer<WorkingEntry<K, V>> steps) {
    return new Mutation(key, kind, steps, null, false).run();
  }

  /**
   * Marks an entry ahead of a bulk call to the origin. Returns null if Redis cannot take the mark.
   */
  @Nullable Reading<K, V> claim(K key) {
    Claim<K, V> claim = new Claim<>();
    try {
      access.update(key, Isolation.LEASED, claim);
      return claim.reading;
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
  void mirror(K key, V value, @Nullable Reading<K, V> claim, boolean yields) {
    new Mutation(key, Kind.MIRROR, entry -> entry.setValue(value), claim, yields).run();
  }

  private static final class Claim<K, V> implements Decision<K, V> {
    private @Nullable Reading<K, V> reading;

    @Override
    public Update<V> apply(@Nullable V current) {
      return Update.claim();
    }

    @Override
    public IfMissing ifMissing() {
      return IfMissing.WAIT;
    }

    @Override
    public boolean followsOrigin() {
      return true;
    }

    @Override
    public void onRead(Reading<K, V> latest) {
      reading = latest;
    }
  }

  /** One call's work on one entry. */
  private final class Mutation implements Decision<K, V> {
    private final K key;
    private final Kind kind;
    private final Consumer<WorkingEntry<K, V>> steps;
    private final @Nullable Reading<K, V> claim;
    private final boolean yields;
    private final boolean writesThrough;

    private @Nullable Reading<K, V> reading;
    private @Nullable WorkingEntry<K, V> entry;
    private @Nullable Supplier<@Nullable V> stored;
    private @Nullable Ticket ticket;
    private boolean originChanged;
    private boolean mayRunAfterRemoval;

    Mutation(
        K key,
        Kind kind,
        Consumer<WorkingEntry<K, V>> steps,
        @Nullable Reading<K, V> claim,
        boolean yields) {
      this.key = key;
      this.kind = kind;
      this.steps = steps;
      this.claim = claim;
      this.yields = yields;
      writesThrough = origin.writesThrough() && kind != Kind.MIRROR;
    }

    @CanIgnoreReturnValue
    WorkingEntry<K, V> run() {
      try {
        return Specification.translating(this::applyAndAnnounce);
      } finally {
        cancelTicket();
      }
    }

    private void cancelTicket() {
      if (ticket != null) {
        ticket.cancel();
        ticket = null;
      }
    }

    private WorkingEntry<K, V> applyAndAnnounce() {
      long start = statistics.start();
      boolean kept = false;
      try {
        kept = access.update(key, isolation(), this).action() == Update.Action.KEEP;
      } catch (StoreException e) {
        invalidateInstead(e);
      } catch (RuntimeException e) {
        if (originChanged || kind == Kind.MIRROR) {
          cache.invalidate(key);
        }
        throw e;
      }
      WorkingEntry<K, V> done = requireNonNull(entry);
      if (kind != Kind.BLIND && kind != Kind.MIRROR) {
        statistics.countRead(done.original() != null, start);
      }
      if (done.effect() == Effect.ACCESS) {
        accesses.note(key);
      } else if (!kept) {
        announce(done, start);
      }
      return done;
    }

    private Isolation isolation() {
      if (writesThrough || claim != null) {
        return Isolation.LEASED;
      }
      boolean mustConfirm =
          kind == Kind.CONDITIONAL || (kind == Kind.PROCESSOR && access.hasStrictReads());
      return mustConfirm ? Isolation.SHARED : Isolation.LOCAL_FIRST;
    }

    /** The bus can record an invalidation when Redis cannot take the change. */
    private void invalidateInstead(StoreException failure) {
      if (!originChanged && kind != Kind.BLIND && kind != Kind.MIRROR) {
        throw failure;
      }
      if (entry == null) {
        runSteps(cache.getIfPresent(key));
      }
      cache.invalidate(key);
    }

    private void announce(WorkingEntry<K, V> done, long start) {
      boolean existed = done.original() != null;
      if (done.effect() == Effect.SET) {
        statistics.countPuts(1, start);
      } else if (done.effect() == Effect.REMOVE && existed) {
        statistics.countRemoval(start);
      }
      if (!events.isHeard() || (!existed && !done.exists())) {
        return;
      }
      Reading<K, V> read = reading;
      K own = read != null ? read.key().get() : access.copyOfKey(key);
      V before = read != null ? read.value().get() : done.original();
      V after = stored != null ? stored.get() : done.peek();
      EventType type =
          !done.exists() ? EventType.REMOVED : existed ? EventType.UPDATED : EventType.CREATED;
      Ticket place = ticket != null ? ticket : events.reserve(own);
      ticket = null;
      events.announce(place, type, own, before, after);
    }

    @Override
    public Update<V> apply(@Nullable V current) {
      cancelTicket();
      Update<V> update = decide(current);
      if (events.isHeard() && update.action() != Update.Action.KEEP) {
        ticket = events.reserve(key);
      }
      return update;
    }

    private Update<V> decide(@Nullable V current) {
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
        // Other sites, L1 copies and running loads may have a value even if Redis has none.
        case REMOVE -> Update.remove();
        case LOAD -> expiry.onCreation(Update.fill(requireNonNull(value)));
        case SET ->
            current == null
                ? expiry.onCreation(Update.put(requireNonNull(value)))
                : expiry.onUpdate(requireNonNull(value));
      };
    }

    private boolean holdsClaim() {
      return claim != null && claim.lease() == requireNonNull(reading).lease();
    }

    @CanIgnoreReturnValue
    private WorkingEntry<K, V> runSteps(@Nullable V current) {
      WorkingEntry<K, V> working = new WorkingEntry<>(origin, typeCheck, key, current);
      steps.accept(working);
      entry = working;
      if (writesThrough && working.effect() == Effect.SET) {
        origin.write(key, requireNonNull(working.peek()));
        originChanged = true;
      } else if (writesThrough && working.effect() == Effect.REMOVE) {
        origin.delete(key);
        originChanged = true;
      }
      return working;
    }

    /** A lease in a write-through cache may be a writer's, which must be waited for. */
    @Override
    public IfMissing ifMissing() {
      return isUnconditional() && claim == null && !origin.writesThrough()
          ? IfMissing.OVERTAKE
          : IfMissing.WAIT;
    }

    /** In a transaction, a conditional call stays atomic only if no origin takes part in it. */
    @Override
    public boolean followsOrigin() {
      return isUnconditional() || origin.writesThrough() || origin.readsThrough;
    }

    private boolean isUnconditional() {
      return kind == Kind.BLIND || kind == Kind.MIRROR || kind == Kind.EXCHANGE;
    }

    @Override
    public boolean alwaysRemoves() {
      return mayRunAfterRemoval;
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
}
