package io.tieredcache.internal.l2;

import java.util.function.BooleanSupplier;

/** What must hold for a command to take effect. Otherwise its reply is {@code REFUSED}. */
public sealed interface Condition {
  Condition NONE = new None();

  /** Always holds. */
  record None() implements Condition {}

  /** The record still bears this lease, so nothing has replaced it since the lease was granted. */
  record HoldsLease(long lease) implements Condition {}

  /** The record is fresh and of this version. */
  record HasVersion(long version) implements Condition {}

  /** The record is small or missing. The reply to its removal then has it. */
  record FitsReply() implements Condition {
    public static final int MAX_BYTES = 32 << 10;
  }

  /**
   * The key has not changed since a fence. For a fill, which is no change itself, the key must also
   * have no lock, no fresh record and no live lease. Redis answers a put of a changed key with
   * {@code OVERTAKEN}.
   *
   * @param asFarAsApplied judges the changes that this node has applied at the moment of the call.
   *     L2 asks it just before it sends the command, and searches the change log for the rest.
   */
  record Unchanged(BooleanSupplier asFarAsApplied) implements Condition {}
}
