package io.tieredcache.internal.l2;

import io.tieredcache.internal.format.Body;
import io.tieredcache.internal.format.StoredRecord;
import io.tieredcache.internal.runtime.Millis;
import io.tieredcache.spi.Change;
import io.tieredcache.spi.Change.Kind;
import org.jspecify.annotations.Nullable;

/** One thing that the engine asks of {@link L2}. Each is answered by a {@link Reply}. */
public sealed interface Command {

  /** How long a lease lasts unless it is renewed. */
  long LEASE_MILLIS = 3_000;

  /** A lease's token outlives the lease, so that a slow load is stored if nobody took over. */
  long LEASE_TOKEN_MILLIS = 60_000;

  /** How long a dead transaction's keys stay locked. Its last {@code COMMIT} must end by then. */
  long LOCK_MILLIS = 15_000;

  String cache();

  /** Returns the key's text, or null if the command concerns the whole cache. */
  @Nullable String key();

  /** Returns how the change log describes this command, or null if it is no change. */
  default @Nullable Kind loggedAs() {
    return null;
  }

  default Condition condition() {
    return Condition.NONE;
  }

  /** Returns whether the outcome depends on records, which a failover may have rolled back. */
  default boolean needsTrust() {
    return !(condition() instanceof Condition.None);
  }

  /** Returns the change that this command logs if it succeeds, or null if it is no change. */
  default @Nullable Change change() {
    Kind kind = loggedAs();
    return kind == null ? null : new Change(kind, cache(), key());
  }

  /** Returns the command for a change without a value. A put made elsewhere invalidates here. */
  static Command of(Change change) {
    String cache = change.cache();
    String key = change.key();
    if (change.kind() == Kind.LOCK && change.owner() != 0) {
      return new Lock(cache, key, change.owner(), Math.min(change.holdMillis(), Millis.FOREVER));
    }
    if (change.kind() == Kind.UNLOCK && change.owner() != 0) {
      return new Unlock(cache, key, change.owner());
    }
    if (key == null) {
      return new Clear(cache);
    }
    return change.kind() == Kind.EXPIRE
        ? new Expire(cache, key)
        : new Remove(cache, key, Condition.NONE, Kind.INVALIDATE);
  }

  /** Reads a record. */
  record Get(String cache, String key) implements Command {
    @Override
    public boolean needsTrust() {
      return true;
    }
  }

  /**
   * Reads a record, and leases it if it is missing or due, unless somebody else has.
   *
   * @param lease a random token by which the caller will know the lease as its own
   * @param marginMillis how long after its expiry a record is due; negative for before
   * @param respectsBackOff whether to take no lease while the nodes wait after a failed load
   */
  record GetOrLease(
      String cache, String key, long lease, long marginMillis, boolean respectsBackOff)
      implements Command {

    /** The margin with which even a fresh record is due. */
    public static final long ALWAYS = -2 * Millis.FOREVER;

    /** Returns whether a record is due, and nobody else keeps it from being leased. */
    public boolean mayLease(StoredRecord record, long now) {
      boolean due = !record.hasBody() || record.freshUntil() + marginMillis <= now;
      boolean taken = record.leasedUntil() > now && (record.leaseToken() != 0 || respectsBackOff);
      return due && !taken;
    }

    public GetOrLease whateverItsAge() {
      return new GetOrLease(cache, key, lease, ALWAYS, respectsBackOff);
    }

    @Override
    public boolean needsTrust() {
      return true;
    }
  }

  /**
   * Stores a record.
   *
   * @param body a {@link Body}, which nobody may alter afterwards
   * @param lifeMillis how long the record is fresh
   * @param keepMillis how long it then remains as a backup
   */
  @SuppressWarnings("ArrayRecordComponent") // Never compared; a copy would slow every write.
  record Put(
      String cache,
      String key,
      byte[] body,
      long lifeMillis,
      long keepMillis,
      Condition condition,
      @Nullable Kind loggedAs)
      implements Command {

    /**
     * Returns whether the old record must go even if the new one cannot be stored, because the
     * origin has moved on. An atomic call or a fenced put leaves the old record alone instead.
     */
    public boolean removesIfNotStored() {
      return condition instanceof Condition.None || loggedAs == null || loggedAs == Kind.INVALIDATE;
    }
  }

  /**
   * Reads a record, and first stores the given body if there is none. That is no change. It does
   * neither while the key is locked.
   *
   * @param prolongs whether a record that is there lives at least as long as a new one would. If
   *     not, an expired one is replaced.
   */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  record ClaimToken(
      String cache, String key, byte[] body, long lifeMillis, long keepMillis, boolean prolongs)
      implements Command {
    @Override
    public boolean needsTrust() {
      return true;
    }
  }

  /** Removes a record, with its backup and its lease. */
  record Remove(String cache, String key, Condition condition, @Nullable Kind loggedAs)
      implements Command {}

  /** Removes all records of a cache. */
  record Clear(String cache) implements Command {
    @Override
    public @Nullable String key() {
      return null;
    }

    @Override
    public Kind loggedAs() {
      return Kind.INVALIDATE;
    }
  }

  /** Turns a fresh record into a backup now, and ends its lease. */
  record Expire(String cache, String key) implements Command {
    @Override
    public Kind loggedAs() {
      return Kind.EXPIRE;
    }
  }

  /** Gives a fresh record of the given version a new life, counted from now. */
  record Retime(
      String cache,
      String key,
      long version,
      long lifeMillis,
      long keepMillis,
      @Nullable Kind loggedAs)
      implements Command {
    @Override
    public Condition condition() {
      return new Condition.HasVersion(version);
    }
  }

  /** Lets a lease last for the given time from now, if the record still bears it. */
  record RenewLease(String cache, String key, long lease, long holdMillis) implements Command {
    public RenewLease(String cache, String key, long lease) {
      this(cache, key, lease, LEASE_MILLIS);
    }

    @Override
    public Condition condition() {
      return new Condition.HoldsLease(lease);
    }

    @Override
    public boolean needsTrust() {
      return false;
    }
  }

  /**
   * Gives a lease up, if the record still bears it.
   *
   * @param backOffMillis how long all nodes wait before they refresh the record again
   */
  record ReleaseLease(String cache, String key, long lease, long backOffMillis) implements Command {
    @Override
    public Condition condition() {
      return new Condition.HoldsLease(lease);
    }

    @Override
    public boolean needsTrust() {
      return false;
    }
  }

  /** Removes a record or a whole cache, and refuses leases until the unlock or the hold's end. */
  record Lock(String cache, @Nullable String key, long owner, long holdMillis) implements Command {
    @Override
    public Kind loggedAs() {
      return Kind.LOCK;
    }

    @Override
    public Change change() {
      return new Change(Kind.LOCK, cache, key, owner, holdMillis);
    }
  }

  /** Removes a record or a whole cache, and gives up one owner's lock. */
  record Unlock(String cache, @Nullable String key, long owner) implements Command {
    @Override
    public Kind loggedAs() {
      return Kind.UNLOCK;
    }

    @Override
    public Change change() {
      return new Change(Kind.UNLOCK, cache, key, owner, 0);
    }
  }
}
