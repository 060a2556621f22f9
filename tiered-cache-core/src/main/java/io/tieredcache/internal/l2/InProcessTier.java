package io.tieredcache.internal.l2;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.tieredcache.Health;
import io.tieredcache.ManagerStats;
import io.tieredcache.StoreException;
import io.tieredcache.internal.format.StoredRecord;
import io.tieredcache.internal.l2.Op.Condition;
import io.tieredcache.internal.l2.Op.Status;
import io.tieredcache.internal.runtime.Clock;
import io.tieredcache.internal.runtime.Futures;
import io.tieredcache.internal.runtime.Millis;
import io.tieredcache.spi.Change;
import io.tieredcache.spi.Change.Kind;
import java.util.Collections;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The shared tier of a manager without Redis: {@code batch.lua}'s rules on a bounded map. Its only
 * node hears of each change as it makes it, so there is no log to follow.
 */
public final class InProcessTier implements SharedTier {
  private static final int ENTRY_OVERHEAD_BYTES = 200;
  private static final int SWEPT_PER_TICK = 1_000;

  /** A lease's token outlives the lease, so that a slow load still lands if nobody took over. */
  private static final long TOKEN_MILLIS = 60_000;

  private record Stored(long generation, StoredRecord record, long keepUntil) {}

  private final Clock clock;
  private final Consumer<Change> onLockExpired;
  private final Map<String, Long> generations = new HashMap<>();
  private final Map<Name, Map<Long, Long>> locks = new HashMap<>();
  private final Cache<Name, Stored> records =
      Caffeine.newBuilder()
          .maximumWeight(Runtime.getRuntime().maxMemory() / 8)
          .weigher(InProcessTier::weigh)
          .executor(Runnable::run)
          .build();
  private Iterator<Map.Entry<Name, Stored>> sweep = Collections.emptyIterator();
  private long latest;

  public InProcessTier(Clock clock, Consumer<Change> onLockExpired) {
    this.clock = clock;
    this.onLockExpired = onLockExpired;
  }

  private static int weigh(Name name, Stored stored) {
    return ENTRY_OVERHEAD_BYTES
        + requireNonNull(name.key()).length()
        + stored.record().bytes().length;
  }

  @Override
  public int shards() {
    return 1;
  }

  @Override
  public void execute(List<? extends Op> ops, Runnable done) {
    for (Op op : ops) {
      synchronized (this) {
        long now = clock.now();
        Status status = run(op, new Name(op.cache, op.key), now);
        if (status == Status.DONE && op.kind != null) {
          latest++;
        }
        op.writtenAt = now;
        op.answer(status, now, 1, latest);
      }
    }
    done.run();
  }

  private Status run(Op op, Name name, long now) {
    Stored stored = find(name, now);
    if (op.type == Op.Type.READ) {
      return read(op, name, stored, now);
    }
    if (!holds(op, stored, now)) {
      return Status.REFUSED;
    }
    switch (op.type) {
      case WRITE -> {
        if (op.body.length == 0) {
          remove(name);
        } else {
          store(name, StoredRecord.written(op.body, now, op.millis), op, now);
        }
      }
      case RENEW -> lease(name, stored, op.token, now + op.millis);
      case RELEASE -> lease(name, stored, 0, now + op.millis);
      case RETIME -> retime(op, name, stored, now);
      case LOCK -> {
        locks.computeIfAbsent(name, unused -> new HashMap<>()).put(op.token, now + op.millis);
        remove(name);
      }
      case UNLOCK -> {
        locks.computeIfPresent(
            name,
            (unused, owners) -> {
              owners.remove(op.token);
              return owners.isEmpty() ? null : owners;
            });
        remove(name);
      }
      default -> throw new AssertionError(op.type);
    }
    return Status.DONE;
  }

  private @Nullable Stored find(Name name, long now) {
    Stored stored = records.getIfPresent(name);
    if (stored != null && isDead(name, stored, now)) {
      records.invalidate(name);
      return null;
    }
    return stored;
  }

  private boolean isDead(Name name, Stored stored, long now) {
    return stored.generation() != generation(name) || stored.keepUntil() <= now;
  }

  private long generation(Name name) {
    return generations.getOrDefault(name.cache(), 0L);
  }

  private static boolean holds(Op op, @Nullable Stored stored, long now) {
    return switch (op.condition) {
      case LEASE -> stored != null && stored.record().leaseToken() == op.token;
      case VERSION ->
          stored != null
              && stored.record().freshUntil() > now
              && stored.record().version() == op.token;
      case UNCHANGED -> op.isUnchanged.getAsBoolean();
      default -> true;
    };
  }

  private Status read(Op op, Name name, @Nullable Stored stored, long now) {
    StoredRecord record = stored == null ? null : stored.record();
    op.record = record;
    if (op.token == 0 || (record != null && !mayLease(op, record, now))) {
      return Status.DONE;
    }
    if (isLocked(name, now) || isLocked(new Name(name.cache(), null), now)) {
      return Status.LOCKED;
    }
    op.record = lease(name, stored, op.token, now + Op.LEASE_MILLIS);
    return Status.DONE;
  }

  private static boolean mayLease(Op op, StoredRecord record, long now) {
    boolean due = !record.hasBody() || record.freshUntil() + op.millis <= now;
    boolean taken =
        record.leasedUntil() > now
            && (record.leaseToken() != 0 || op.condition == Condition.RESTED);
    return due && !taken;
  }

  @CanIgnoreReturnValue
  private StoredRecord lease(Name name, @Nullable Stored stored, long token, long until) {
    StoredRecord record =
        (stored == null ? StoredRecord.written(Op.NO_BODY, 0, 0) : stored.record())
            .withLease(token, until);
    if (token == 0 && !record.hasBody()) {
      remove(name);
    } else {
      long keepUntil = Math.max(stored == null ? 0 : stored.keepUntil(), until + TOKEN_MILLIS);
      records.put(name, new Stored(generation(name), record, keepUntil));
    }
    return record;
  }

  private void retime(Op op, Name name, @Nullable Stored stored, long now) {
    if (stored == null || !stored.record().hasBody()) {
      remove(name);
    } else if (op.condition == Condition.VERSION) {
      store(name, stored.record().withLease(0, 0).withDeadline(now + op.millis), op, now);
    } else {
      StoredRecord record = stored.record();
      record = record.withLease(0, 0).withDeadline(Math.min(now, record.freshUntil()));
      records.put(name, new Stored(stored.generation(), record, stored.keepUntil()));
    }
  }

  private void store(Name name, StoredRecord record, Op op, long now) {
    records.put(name, new Stored(generation(name), record, now + op.millis + op.keepMillis));
  }

  private void remove(Name name) {
    if (name.key() == null) {
      generations.merge(name.cache(), 1L, Long::sum);
    } else {
      records.invalidate(name);
    }
  }

  private boolean isLocked(Name name, long now) {
    Map<Long, Long> owners = locks.get(name);
    if (owners != null && Collections.max(owners.values()) <= now) {
      locks.remove(name);
      onLockExpired.accept(new Change(Kind.UNLOCK, name.cache(), name.key()));
      return false;
    }
    return owners != null;
  }

  @Override
  public CompletableFuture<Void> recordElsewhere(List<Change> changes, StoreException cause) {
    return failedFuture(cause);
  }

  @Override
  public CompletableFuture<Void> sync() {
    return Futures.done();
  }

  @Override
  public CompletableFuture<Void> probe() {
    return Futures.done();
  }

  @Override
  public CompletableFuture<Void> syncUpTo(Op read) {
    return Futures.done();
  }

  @Override
  public long confirmedAt() {
    return Millis.FOREVER;
  }

  @Override
  public synchronized List<Place> places() {
    return List.of(new Place(1, latest));
  }

  @Override
  public CompletableFuture<Boolean> changesSince(List<Place> places, Consumer<Change> consumer) {
    return completedFuture(places.equals(places()));
  }

  @Override
  public CompletableFuture<KeyPage> scan(int shard, String cache, String cursor) {
    List<String> keys =
        records.asMap().keySet().stream()
            .filter(name -> name.cache().equals(cache))
            .map(name -> requireNonNull(name.key()))
            .toList();
    return completedFuture(new KeyPage(keys, "0"));
  }

  @Override
  public synchronized void tick() {
    long now = clock.now();
    List.copyOf(locks.keySet()).forEach(name -> isLocked(name, now));
    sweep(now);
  }

  /** Frees some of what was cleared or has outlived its backup time. */
  private void sweep(long now) {
    if (!sweep.hasNext()) {
      sweep = records.asMap().entrySet().iterator();
    }
    for (int i = 0; i < SWEPT_PER_TICK && sweep.hasNext(); i++) {
      Map.Entry<Name, Stored> next = sweep.next();
      if (isDead(next.getKey(), next.getValue(), now)) {
        records.asMap().remove(next.getKey(), next.getValue());
      }
    }
  }

  @Override
  public void report(List<Health.Problem> problems) {}

  @Override
  public ManagerStats stats() {
    return new ManagerStats(Map.of());
  }

  @Override
  public void close() {
    records.invalidateAll();
  }
}
