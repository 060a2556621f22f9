package io.tieredcache.internal.l2;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.tieredcache.StoreException;
import io.tieredcache.internal.format.StoredRecord;
import io.tieredcache.internal.runtime.Millis;
import io.tieredcache.spi.Change;
import io.tieredcache.spi.Change.Kind;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * One operation on the shared tier: a request, and later its outcome. Both stores interpret it, as
 * {@code batch.lua} and {@link InProcessL2}; the script knows the enums by their ordinals.
 */
public final class Op {
  public static final byte[] NO_BODY = {};

  /** How long a lease lasts unless it is renewed. */
  public static final long LEASE_MILLIS = 3_000;

  /** A margin with which even a fresh record is leased. */
  public static final long ALWAYS = -2 * Millis.FOREVER;

  public enum Type {
    READ,
    WRITE,
    RENEW,
    RELEASE,
    RETIME,
    LOCK,
    UNLOCK
  }

  public enum Condition {
    NONE,
    /** The record still bears the lease {@link #token}. */
    LEASE,
    /** The record is fresh and of version {@link #token}. */
    VERSION,
    /** For a read: take no lease while a failed load is backing off. */
    RESTED,
    /** The key {@link #isUnchanged}, also by the changes that this node has yet to apply. */
    UNCHANGED
  }

  public enum Status {
    DONE,
    /** The condition did not hold. */
    REFUSED,
    /**
     * No memory: no lease was granted, or a write {@linkplain #degrades degraded} or was refused.
     */
    FULL,
    /** No lease was granted, because the key is locked. */
    LOCKED,
    /** To be sent again: it came too late, or the reply was too large already. */
    AGAIN,
    /** Not run, because Redis is in a term that this node does not trust yet. */
    UNTRUSTED,
    /** Redis gave no answer, so the outcome is unknown. */
    FAILED
  }

  public final Type type;
  public final String cache;
  public final @Nullable String key;
  public int shard;
  public Condition condition = Condition.NONE;

  /** How the operation is logged; null if it is not a change. */
  public @Nullable Kind kind;

  /** A lease, a version, or a lock's owner. */
  public long token;

  /** A read's margin, a write's lifetime, a lock's hold, or a release's back-off. */
  public long millis;

  /** How long the record outlives its deadline. */
  public long keepMillis;

  public byte[] body = NO_BODY;

  /** Whether the record is known to be so large that small ones should overtake it. */
  public boolean bulky;

  /** Tells whether the changes that this node has applied by now spared the key. */
  public BooleanSupplier isUnchanged = () -> false;

  /** Runs when the store has answered, and before this node counts the change as applied. */
  public @Nullable Runnable onAnswer;

  public Status status = Status.FAILED;
  public @Nullable StoredRecord record;
  public @Nullable StoreException failure;

  /** The time that a write's record bears, from which its life counts. */
  public long writtenAt;

  /** The store's clock, term and latest number when it ran the operation. */
  public long storeTime;

  public long term;
  public long latest;

  @Nullable Reply reply;

  private Op(Type type, String cache, @Nullable String key, long token, long millis) {
    this.type = type;
    this.cache = cache;
    this.key = key;
    this.token = token;
    this.millis = millis;
  }

  /** Reads a record. */
  public static Op peek(String cache, String key) {
    return new Op(Type.READ, cache, key, 0, 0);
  }

  /** Reads a record, and leases it if it is missing or more than the margin past its deadline. */
  public static Op readOrLease(String cache, String key, long token, long margin) {
    return new Op(Type.READ, cache, key, token, margin);
  }

  public static Op write(String cache, String key, byte[] body, long life, long keep) {
    Op op = new Op(Type.WRITE, cache, key, 0, life);
    op.body = body;
    op.keepMillis = keep;
    return op;
  }

  public static Op renew(String cache, String key, long token) {
    return new Op(Type.RENEW, cache, key, 0, LEASE_MILLIS).onlyIf(Condition.LEASE, token);
  }

  public static Op release(String cache, String key, long token, long backOff) {
    return new Op(Type.RELEASE, cache, key, 0, backOff).onlyIf(Condition.LEASE, token);
  }

  /** Moves the deadline of a fresh record of the given version. */
  public static Op retime(String cache, String key, long version, long life, long keep) {
    Op op = new Op(Type.RETIME, cache, key, 0, life).onlyIf(Condition.VERSION, version);
    op.keepMillis = keep;
    return op;
  }

  /** Applies a change that carries no value; one that stored a value elsewhere invalidates here. */
  public static Op of(Change change) {
    Kind kind =
        switch (change.kind()) {
          case LOCK, UNLOCK -> change.owner() == 0 ? Kind.INVALIDATE : change.kind();
          case EXPIRE -> change.key() == null ? Kind.INVALIDATE : Kind.EXPIRE;
          default -> Kind.INVALIDATE;
        };
    Type type =
        switch (kind) {
          case LOCK -> Type.LOCK;
          case UNLOCK -> Type.UNLOCK;
          case EXPIRE -> Type.RETIME;
          default -> Type.WRITE;
        };
    long hold = type == Type.LOCK ? Math.min(change.holdMillis(), Millis.FOREVER) : 0;
    return new Op(type, change.cache(), change.key(), change.owner(), hold).loggedAs(kind);
  }

  @CanIgnoreReturnValue
  public Op onlyIf(Condition required, long expected) {
    condition = required;
    token = expected;
    return this;
  }

  @CanIgnoreReturnValue
  public Op onlyIfUnchanged(BooleanSupplier asFarAsApplied) {
    condition = Condition.UNCHANGED;
    isUnchanged = asFarAsApplied;
    return this;
  }

  @CanIgnoreReturnValue
  public Op loggedAs(@Nullable Kind change) {
    kind = change;
    return this;
  }

  /** Whether the outcome depends on records, which a failover may have rolled back. */
  public boolean needsTrust() {
    return type == Type.READ
        || (condition != Condition.NONE && type != Type.RENEW && type != Type.RELEASE);
  }

  /** Whether a write that cannot be stored removes the record instead. Atomic calls do not. */
  public boolean degrades() {
    return type == Type.WRITE
        && (condition == Condition.NONE || kind == null || kind == Kind.INVALIDATE);
  }

  /** Returns what the answered operation added to the log, if anything. */
  public @Nullable Change logged() {
    if (kind == null) {
      return null;
    }
    if (status == Status.DONE) {
      boolean locking = type == Type.LOCK || type == Type.UNLOCK;
      return locking ? new Change(kind, cache, key, token, millis) : new Change(kind, cache, key);
    }
    boolean degraded =
        status == Status.FULL ? degrades() : status == Status.AGAIN && isPlainWrite();
    return degraded ? new Change(Kind.INVALIDATE, cache, key) : null;
  }

  public boolean isPlainWrite() {
    return type == Type.WRITE && condition == Condition.NONE;
  }

  /** Whether the answered read was granted the lease. */
  public boolean isLeased() {
    return status == Status.DONE && token != 0 && record != null && record.leaseToken() == token;
  }

  /** Whether the answered read found somebody else's live lease. */
  public boolean isLeasedByOther() {
    return record != null
        && record.leaseToken() != 0
        && record.leaseToken() != token
        && record.leasedUntil() > storeTime;
  }

  void answer(Reply answer) {
    take(answer);
    if (onAnswer != null) {
      onAnswer.run();
    }
  }

  void take(Reply answer) {
    reply = answer;
    status = Status.valueOf(answer.status().name());
    failure = answer.failure();
    record = answer.record();
    storeTime = answer.storeTime();
    writtenAt = record == null ? storeTime : record.writtenAt();
  }

  Command toCommand() {
    if (key == null || type == Type.LOCK || type == Type.UNLOCK) {
      return Command.of(
          new Change(java.util.Objects.requireNonNull(kind), cache, key, token, millis));
    }
    var required =
        switch (condition) {
          case LEASE -> new io.tieredcache.internal.l2.Condition.HoldsLease(token);
          case VERSION -> new io.tieredcache.internal.l2.Condition.HasVersion(token);
          case UNCHANGED -> new io.tieredcache.internal.l2.Condition.Unchanged(isUnchanged);
          default -> io.tieredcache.internal.l2.Condition.NONE;
        };
    return switch (type) {
      case READ ->
          token == 0
              ? new Command.Get(cache, key)
              : new Command.GetOrLease(cache, key, token, millis, condition == Condition.RESTED);
      case RENEW -> new Command.RenewLease(cache, key, token, millis);
      case RELEASE -> new Command.ReleaseLease(cache, key, token, millis);
      case RETIME ->
          condition == Condition.NONE
              ? new Command.Expire(cache, key)
              : new Command.Retime(cache, key, token, millis, keepMillis, kind);
      default ->
          body.length == 0
              ? new Command.Remove(cache, key, required, kind)
              : new Command.Put(cache, key, body, millis, keepMillis, required, kind);
    };
  }
}
