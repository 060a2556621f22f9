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
import io.tieredcache.internal.l2.Reply.Moment;
import io.tieredcache.internal.l2.Reply.Status;
import io.tieredcache.internal.runtime.Clock;
import io.tieredcache.internal.runtime.Futures;
import io.tieredcache.internal.runtime.Millis;
import io.tieredcache.spi.Change;
import io.tieredcache.spi.Change.Kind;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The L2 of a manager without Redis: {@code batch.lua}'s rules on a bounded map. Its only node
 * hears of each change as it makes it, so there is no log to follow.
 */
public final class InProcessL2 implements ManagedL2 {
  private static final int ENTRY_OVERHEAD_BYTES = 200;
  private static final int SWEPT_PER_TICK = 1_000;
  private static final int LOGGED_CHANGES = 1_024;

  record Stored(long generation, StoredRecord record, long keepUntil) {}

  final Clock clock;
  private final Consumer<Change> onLockExpired;
  private final Map<String, Long> generations = new HashMap<>();
  final Map<Name, Map<Long, Long>> locks = new HashMap<>();
  final Cache<Name, Stored> records =
      Caffeine.newBuilder()
          .maximumWeight(Runtime.getRuntime().maxMemory() / 8)
          .weigher(InProcessL2::weigh)
          .executor(Runnable::run)
          .build();
  private Iterator<Map.Entry<Name, Stored>> sweep = Collections.emptyIterator();
  long latest;

  /** The latest changes, by their number modulo its length. Only an inspection reads them. */
  final @Nullable Change[] log = new Change[LOGGED_CHANGES];

  public InProcessL2(Clock clock, Consumer<Change> onLockExpired) {
    this.clock = clock;
    this.onLockExpired = onLockExpired;
  }

  static int weigh(Name name, Stored stored) {
    return ENTRY_OVERHEAD_BYTES
        + requireNonNull(name.key()).length()
        + stored.record().bytes().length;
  }

  @Override
  public int shards() {
    return 1;
  }

  @Override
  public CompletableFuture<List<Reply>> execute(List<? extends Command> commands, L1Effect effect) {
    List<Reply> replies = new ArrayList<>(commands.size());
    for (Command command : commands) {
      // The lock makes each reply reach L1 before the next command runs or the number is read.
      synchronized (this) {
        Reply reply = run(command, clock.now());
        try {
          effect.apply(replies.size(), reply);
        } catch (RuntimeException | Error e) {
          reply = Reply.notApplied(e);
        }
        replies.add(reply);
      }
    }
    return completedFuture(replies);
  }

  private Reply run(Command command, long now) {
    Name name = new Name(command.cache(), command.key());
    Stored stored = find(name, now);
    StoredRecord record = stored == null ? null : stored.record();
    Status status = Status.DONE;
    if (command instanceof Command.GetOrLease read) {
      if (record == null || read.mayLease(record, now)) {
        if (isKeyOrCacheLocked(name, now)) {
          status = Status.LOCKED;
        } else {
          record = lease(name, stored, read.lease(), now + Command.LEASE_MILLIS);
        }
      }
    } else if (command instanceof Command.ClaimToken claim) {
      status = isKeyOrCacheLocked(name, now) ? Status.LOCKED : Status.DONE;
      record = status == Status.DONE ? claim(claim, name, stored, now) : null;
    } else if (!(command instanceof Command.Get)) {
      status = holds(command, name, record, now) ? Status.DONE : Status.REFUSED;
      if (status == Status.DONE
          && command instanceof Command.Put
          && isKeyOrCacheLocked(name, now)) {
        status = Status.LOCKED; // The lock has removed the record already.
      }
      StoredRecord written = status == Status.DONE ? write(command, name, stored, now) : null;
      record = command.condition() instanceof Condition.FitsReply ? record : written;
    }
    Change logged = Reply.loggedBy(command, status);
    if (logged != null) {
      log[(int) (++latest % log.length)] = logged;
    }
    return Reply.to(command, status, record, new Moment(0, now, 1, latest));
  }

  private StoredRecord claim(
      Command.ClaimToken claim, Name name, @Nullable Stored stored, long now) {
    StoredRecord record = StoredRecord.written(claim.body(), now, claim.lifeMillis());
    long keepUntil = record.freshUntil() + claim.keepMillis();
    if (stored != null && stored.record().hasBody()) {
      StoredRecord old = stored.record();
      if (claim.prolongs()) {
        record = old.withDeadline(Math.max(old.freshUntil(), record.freshUntil()));
        keepUntil = Math.max(keepUntil, stored.keepUntil());
      } else if (old.freshUntil() > now) {
        return old;
      }
    }
    store(name, record, keepUntil);
    return record;
  }

  /** Returns the record, if the command is a put. */
  private @Nullable StoredRecord write(
      Command command, Name name, @Nullable Stored stored, long now) {
    if (command instanceof Command.Put put) {
      StoredRecord record = StoredRecord.written(put.body(), now, put.lifeMillis());
      store(name, record, record.freshUntil() + put.keepMillis());
      return record;
    }
    if (command instanceof Command.RenewLease renew) {
      lease(name, stored, renew.lease(), now + renew.holdMillis());
    } else if (command instanceof Command.ReleaseLease release) {
      lease(name, stored, 0, now + release.backOffMillis());
    } else if (command instanceof Command.Retime retime && stored != null) {
      long expiry = now + retime.lifeMillis();
      retime(name, stored.record(), expiry, expiry + retime.keepMillis());
    } else if (command instanceof Command.Expire && stored != null) {
      retime(
          name, stored.record(), Math.min(now, stored.record().freshUntil()), stored.keepUntil());
    } else {
      if (command instanceof Command.Lock lock) {
        locks
            .computeIfAbsent(name, unused -> new HashMap<>())
            .put(lock.owner(), now + lock.holdMillis());
      } else if (command instanceof Command.Unlock unlock && locks.containsKey(name)) {
        requireNonNull(locks.get(name)).remove(unlock.owner());
        locks.remove(name, Map.of());
      }
      remove(name);
    }
    return null;
  }

  private @Nullable Stored find(Name name, long now) {
    Stored stored = records.getIfPresent(name);
    if (stored != null && isDead(name, stored, now)) {
      records.invalidate(name);
      return null;
    }
    return stored;
  }

  boolean isDead(Name name, Stored stored, long now) {
    return stored.generation() != generation(name) || stored.keepUntil() <= now;
  }

  private long generation(Name name) {
    return generations.getOrDefault(name.cache(), 0L);
  }

  private boolean holds(Command command, Name name, @Nullable StoredRecord record, long now) {
    Condition condition = command.condition();
    if (condition instanceof Condition.HoldsLease held) {
      return record != null && record.leaseToken() == held.lease();
    }
    if (condition instanceof Condition.HasVersion expected) {
      return record != null && record.freshUntil() > now && record.version() == expected.version();
    }
    return !(condition instanceof Condition.Unchanged unchanged)
        || ((command.loggedAs() != null || isFreeToFill(name, record, now))
            && unchanged.asFarAsApplied().getAsBoolean());
  }

  private boolean isFreeToFill(Name name, @Nullable StoredRecord record, long now) {
    boolean taken =
        record != null
            && ((record.hasBody() && record.freshUntil() > now)
                || (record.leaseToken() != 0 && record.leasedUntil() > now));
    return !taken && !isKeyOrCacheLocked(name, now);
  }

  private boolean isKeyOrCacheLocked(Name name, long now) {
    return isLocked(name, now) || isLocked(new Name(name.cache(), null), now);
  }

  @CanIgnoreReturnValue
  private StoredRecord lease(Name name, @Nullable Stored stored, long token, long until) {
    StoredRecord record =
        (stored == null ? StoredRecord.written(new byte[0], 0, 0) : stored.record())
            .withLease(token, until);
    if (token == 0 && !record.hasBody()) {
      remove(name);
    } else {
      store(
          name,
          record,
          Math.max(stored == null ? 0 : stored.keepUntil(), until + Command.LEASE_TOKEN_MILLIS));
    }
    return record;
  }

  private void retime(Name name, StoredRecord record, long expiry, long keepUntil) {
    if (record.hasBody()) {
      store(name, record.withLease(0, 0).withDeadline(expiry), keepUntil);
    } else {
      remove(name);
    }
  }

  private void store(Name name, StoredRecord record, long keepUntil) {
    records.put(name, new Stored(generation(name), record, keepUntil));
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
  public CompletableFuture<Void> syncUpTo(Reply reply) {
    return Futures.done();
  }

  @Override
  public CompletableFuture<Void> awaitHandOver() {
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
  public Map<ManagerStats.Count, Long> counts() {
    return Map.of();
  }

  @Override
  public void close() {
    records.invalidateAll();
  }
}
