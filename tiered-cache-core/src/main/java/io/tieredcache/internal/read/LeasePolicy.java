package io.tieredcache.internal.read;

import static java.util.Objects.requireNonNull;

import io.tieredcache.internal.cache.ExpiryPolicy;
import io.tieredcache.internal.format.StoredRecord;
import io.tieredcache.internal.l2.Command;
import io.tieredcache.internal.l2.Reply;
import io.tieredcache.internal.runtime.Tokens;

/** Decides when a read asks L2 for a lease, and what it does if the reply has no value for it. */
final class LeasePolicy {
  /**
   * How many loads of other nodes a read waits for. If a key changes faster than it loads, or its
   * loads store nothing, one node could otherwise win the lease every time.
   */
  private static final int MAX_AWAITED_LOADS = 2;

  /**
   * Leases that follow each other faster than this count as one load. A node that has no room for a
   * load gives its lease back at once, and waiting for that is no sign of starving.
   */
  private static final long SHORTEST_LOAD_MILLIS = 100;

  /**
   * After so many L2 hits in a row, a read asks for no lease at first. That saves Redis a command,
   * but a miss then takes a second round trip.
   */
  private static final int HITS_BEFORE_PLAIN_GETS = 4;

  /** A quick load ends within a few round trips, long before the shortest pause would. */
  private static final int IMMEDIATE_RETRIES = 8;

  /** What a read without a value does next. */
  enum Next {
    /** A refresh leaves the key to whoever is loading it, or has just failed to. */
    SKIP,
    ASK_AGAIN,
    WAIT,
    LOAD
  }

  private final String cache;
  private final ExpiryPolicy<?, ?> expiry;

  /** This is not synchronized, since a lost update only delays the switch to plain gets. */
  private int hitsInARow;

  LeasePolicy(String cache, ExpiryPolicy<?, ?> expiry) {
    this.cache = cache;
    this.expiry = expiry;
  }

  void onL2Hit() {
    if (hitsInARow < HITS_BEFORE_PLAIN_GETS) {
      hitsInARow++;
    }
  }

  void onL2Miss() {
    hitsInARow = 0;
  }

  Command commandFor(PendingRead<?, ?> read, ReadMode mode, boolean mayServeBackup) {
    boolean likelyHit =
        mode == ReadMode.LOAD && !read.needsLease && hitsInARow >= HITS_BEFORE_PLAIN_GETS;
    if (mode == ReadMode.PEEK || likelyHit || read.loadsAlone || mayServeBackup) {
      return new Command.Get(cache, read.key.text());
    }
    long margin =
        switch (mode) {
          case REFRESH -> -expiry.refreshLead();
          case LOAD -> expiry.servedFor();
          default -> 0;
        };
    return new Command.GetOrLease(
        cache,
        read.key.text(),
        Tokens.next(),
        read.forceLease ? Command.GetOrLease.ALWAYS : margin,
        mode == ReadMode.REFRESH && !read.isRetry);
  }

  /** Returns whether to ask again at once, without waking the caller, because a load is running. */
  boolean retriesAtOnce(PendingRead<?, ?> read, ReadMode mode, Reply reply) {
    boolean awaitsLoad =
        mode == ReadMode.LOAD
            && !read.loadsAlone
            && read.backup == null
            && reply.isDone()
            && reply.isLeasedByOther()
            && !requireNonNull(reply.record()).hasBody();
    read.needsLease |= awaitsLoad;
    return awaitsLoad && read.immediateRetries++ < IMMEDIATE_RETRIES;
  }

  Next nextStep(PendingRead<?, ?> read, ReadMode mode, Command command, Reply reply) {
    if (read.loadsAlone || reply.isLeased()) {
      return Next.LOAD;
    }
    if (!reply.isDone()) {
      // L2 grants no lease now. Leading the slot still keeps this node to one load of the key.
      if (read.slot().elect(read) == read) {
        return Next.LOAD;
      }
      return mode == ReadMode.REFRESH ? Next.SKIP : Next.WAIT;
    }
    if (command instanceof Command.Get) {
      read.needsLease = true;
      return Next.ASK_AGAIN;
    }
    return afterLeaseDenied(read, mode, reply);
  }

  private static Next afterLeaseDenied(PendingRead<?, ?> read, ReadMode mode, Reply reply) {
    StoredRecord record = reply.record();
    if (mode == ReadMode.REFRESH && record != null && record.leasedUntil() > reply.storeTime()) {
      return Next.SKIP;
    }
    // If nobody holds the lease, L2 took the record for usable, but this node cannot use it.
    read.forceLease = !reply.isLeasedByOther();
    if (read.forceLease) {
      return Next.ASK_AGAIN;
    }
    long lease = requireNonNull(record).leaseToken();
    if (lease != read.awaitedLease
        && reply.storeTime() - read.leaseCountedAt >= SHORTEST_LOAD_MILLIS) {
      read.leasesMet++;
      read.leaseCountedAt = reply.storeTime();
    }
    read.awaitedLease = lease;
    read.loadsAlone = read.leasesMet > MAX_AWAITED_LOADS;
    return read.loadsAlone ? Next.LOAD : Next.WAIT;
  }
}
