package io.tieredcache.internal.l2;

import io.tieredcache.StoreException;
import io.tieredcache.adapter.Fence;
import io.tieredcache.internal.format.StoredRecord;
import io.tieredcache.internal.format.TagSection;
import io.tieredcache.spi.Change;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What became of a {@link Command}.
 *
 * @param record what a read found, with any lease that it was granted; what a put has stored; or
 *     what a removal returns
 * @param lease the lease that a read was granted, or 0
 * @param logged what the command added to the change log. A put that could not be stored may have
 *     logged an invalidation instead.
 * @param failure present if, and only if, the status is {@code FAILED}
 * @param tokens the tokens of tags that came along with a read, which may lack any tag
 * @param tags the tags of the record, once their tokens have been found to hold
 */
public record Reply(
    Status status,
    @Nullable StoredRecord record,
    long lease,
    @Nullable Change logged,
    Moment moment,
    @Nullable StoreException failure,
    Map<String, Long> tokens,
    @Nullable CheckedTags tags) {

  /** The tags of a record, whose tokens L2 had at some moment after the fence. */
  public record CheckedTags(TagSection section, Fence since) {}

  /** The outcomes. The engine never gets {@code AGAIN} or {@code UNTRUSTED} as a final one. */
  public enum Status {
    DONE,
    /** The condition did not hold. */
    REFUSED,
    /** A fenced put has met a change of its key, and has invalidated the key instead. */
    OVERTAKEN,
    /** Redis has no memory, so it granted no lease or stored no value. */
    FULL,
    /** No lease was granted or no value stored, because the key is locked. */
    LOCKED,
    /** The command must be sent again: it came too late, or the reply was too large already. */
    AGAIN,
    /** The command did not run, because Redis is in a term that this node does not trust yet. */
    UNTRUSTED,
    /** There was no answer, so the outcome is unknown. */
    FAILED
  }

  /**
   * Where a shard stood when it had run a command.
   *
   * @param time on the shard's clock, like the times in a record
   * @param latest the number of its latest change
   */
  public record Moment(int shard, long time, long term, long latest) {
    private static final Moment UNKNOWN = new Moment(0, 0, 0, 0);

    /** Returns the place of the latest change, which is the command's own if it made one. */
    public Place place() {
      return new Place(term, latest);
    }
  }

  /** Returns the reply to a command that a shard has answered. */
  public static Reply to(
      Command command, Status status, @Nullable StoredRecord record, Moment moment) {
    long lease =
        status == Status.DONE
                && command instanceof Command.GetOrLease read
                && record != null
                && record.leaseToken() == read.lease()
            ? read.lease()
            : 0;
    return new Reply(
        status, record, lease, loggedBy(command, status), moment, null, Map.of(), null);
  }

  static @Nullable Change loggedBy(Command command, Status status) {
    if (status == Status.DONE) {
      return command.change();
    }
    boolean removedInstead =
        command instanceof Command.Put put
            && put.loggedAs() != null
            && (((status == Status.FULL || status == Status.LOCKED) && put.removesIfNotStored())
                || status == Status.OVERTAKEN
                || (status == Status.AGAIN && put.condition() instanceof Condition.None));
    return removedInstead
        ? new Change(Change.Kind.INVALIDATE, command.cache(), command.key())
        : null;
  }

  public static Reply failed(StoreException failure) {
    return new Reply(Status.FAILED, null, 0, null, Moment.UNKNOWN, failure, Map.of(), null);
  }

  /** Replaces a reply whose effect on L1 has thrown, so that the caller drops the key instead. */
  static Reply notApplied(Throwable cause) {
    return failed(new StoreException("The answer of L2 could not be applied to L1", cause));
  }

  public Reply withStatus(Status other) {
    return new Reply(other, record, lease, logged, moment, failure, tokens, tags);
  }

  public Reply withTokens(Map<String, Long> found) {
    return new Reply(status, record, lease, logged, moment, failure, found, tags);
  }

  public Reply withCheckedTags(TagSection section, Fence since) {
    return new Reply(
        status, record, lease, logged, moment, failure, Map.of(), new CheckedTags(section, since));
  }

  /** Returns the reply as if its record held nothing but its lease, if it has one. */
  public Reply withoutBody() {
    StoredRecord bare = record == null ? null : record.withoutBody();
    return new Reply(status, bare, lease, logged, moment, failure, Map.of(), null);
  }

  public boolean isDone() {
    return status == Status.DONE;
  }

  public boolean isFailed() {
    return status == Status.FAILED;
  }

  /** Returns the shard's clock when it ran the command. */
  public long storeTime() {
    return moment.time();
  }

  /** Returns whether a read was granted the lease. */
  public boolean isLeased() {
    return lease != 0;
  }

  /** Returns whether a read found somebody else's live lease. */
  public boolean isLeasedByOther() {
    return record != null
        && record.leaseToken() != 0
        && record.leaseToken() != lease
        && record.leasedUntil() > storeTime();
  }
}
