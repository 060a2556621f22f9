package io.tieredcache.internal.sync.simulation;

import io.tieredcache.internal.format.StoredRecord;
import io.tieredcache.internal.l2.Command;
import io.tieredcache.internal.l2.Condition;
import io.tieredcache.internal.l2.Place;
import io.tieredcache.internal.l2.Reply.Status;
import io.tieredcache.internal.l2.ShardState;
import io.tieredcache.internal.l2.ShardState.Author;
import io.tieredcache.internal.l2.ShardState.LogEntry;
import io.tieredcache.internal.sync.simulation.Commit.Notice;
import io.tieredcache.spi.Change;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One shard on one server, with the rules of the Lua scripts. */
final class FakeRedis {
  static final int ABSENT = -1;

  /** The log keeps only the latest entry of this many changes whole. */
  private static final int LARGE_ENTRY = 4;

  private record Entry(@Nullable Object writer, List<Change> changes, boolean isSummary) {
    Entry summarizedIfLarge() {
      if (changes.size() < LARGE_ENTRY) {
        return this;
      }
      Stream<String> caches = changes.stream().map(Change::cache).distinct();
      return new Entry(
          writer,
          caches.map(cache -> new Change(Change.Kind.INVALIDATE, cache, null)).toList(),
          true);
    }
  }

  /** A command, and the number up to which its node found the key unchanged, if it is fenced. */
  record Request(Command command, long unchangedUpTo) {
    static final long KNOWN_CHANGE = Long.MAX_VALUE;
    static final long OTHER_TERM = Long.MAX_VALUE - 1;
  }

  /** What an operation came to. */
  record Answer(Status status, @Nullable StoredRecord record) {}

  /** The answers to a batch, and the number of its changes, which is 0 if it had none. */
  record Reply(
      List<Answer> answers,
      long term,
      long latest,
      long number,
      List<Change> changes,
      boolean othersWereTold,
      @Nullable ShardState carried) {}

  final int id;
  final int keys;
  final long startedAt;
  final int[] values = new int[Keys.COUNT];

  /** The changes that this server, or one that it descends from, took from their writers. */
  final List<Notice> taken = new ArrayList<>();

  final FakeLocks locks = new FakeLocks();

  boolean isUp = true;
  String checkpoint = "";

  private final World world;
  private final long[] leases = new long[Keys.COUNT];
  private final long[] leasedUntil = new long[Keys.COUNT];
  private final List<Entry> log = new ArrayList<>();

  /** The tag's record, if it has one. Its entry in {@link #values} tells when it was made. */
  private byte[] token = {};

  private long term;
  private long termAt;
  private long previousTerm;
  private long survived;
  private long latest;
  private long checkpointAt;
  private boolean verified;

  FakeRedis(World world, int keys) {
    this.world = world;
    this.keys = keys;
    this.id = world.nextId();
    this.startedAt = now();
    flush();
  }

  /** Returns a replica or a snapshot as of now, or a server that starts from one. */
  FakeRedis copy() {
    FakeRedis copy = new FakeRedis(world, keys);
    System.arraycopy(values, 0, copy.values, 0, Keys.COUNT);
    System.arraycopy(leases, 0, copy.leases, 0, Keys.COUNT);
    System.arraycopy(leasedUntil, 0, copy.leasedUntil, 0, Keys.COUNT);
    copy.taken.addAll(taken);
    locks.copyTo(copy.locks);
    copy.token = token;
    copy.log.addAll(log);
    copy.term = term;
    copy.latest = latest;
    copy.checkpoint = checkpoint;
    copy.checkpointAt = checkpointAt;
    return copy;
  }

  void flush() {
    remove(-1);
    log.clear();
    locks.clear();
    term = 0;
    latest = 0;
    checkpoint = "";
  }

  private void remove(int removed) {
    for (int key = 0; key < Keys.COUNT; key++) {
      if (Keys.contains(removed, key)) {
        values[key] = ABSENT;
        leases[key] = 0;
      }
    }
  }

  private long now() {
    return world.scheduler.now();
  }

  /** Starts an epoch if the shard has none, and a term if its last one was another server's. */
  private void open() {
    if (term >>> Integer.SIZE == id) {
      return;
    }
    verified = term == 0;
    checkpointAt = term == 0 ? now() : checkpointAt;
    previousTerm = term;
    survived = latest;
    term = (long) id << Integer.SIZE | world.nextId();
    termAt = now();
    world.scheduler.log(
        () -> "%s starts term %x after %x/%d".formatted(this, term, previousTerm, survived));
  }

  ShardState poll(Object reader, Place after) {
    open();
    long start = -1;
    if (after.term() == term) {
      start = after.number();
    } else if (after.term() == previousTerm && previousTerm != 0) {
      start = Math.min(after.number(), survived);
    }
    long trimmed = latest - log.size();
    start = start < trimmed ? -1 : start;
    List<LogEntry> entries = new ArrayList<>();
    for (long n = start; n >= 0 && n < latest && entries.size() < world.shape.entriesPerPoll(); ) {
      Entry entry = log.get((int) (n++ - trimmed));
      Author author =
          entry.writer == null
              ? Author.NOBODY
              : entry.writer == reader ? Author.THIS_NODE : Author.OTHER_NODE;
      entries.add(new LogEntry(author, entry.changes, entry.isSummary));
    }
    return new ShardState(
        term,
        latest,
        now() - termAt,
        previousTerm,
        survived,
        verified,
        checkpoint,
        now() - checkpointAt,
        !locks.isEmpty(),
        start,
        entries);
  }

  void reset(long givenUp) {
    open();
    if (term == givenUp) {
      world.judge.onReset(this);
      flush();
      open();
    }
  }

  boolean importChanges(
      FakeStore client, ShardState polled, List<Change> changes, String next, boolean verifies) {
    open();
    if (polled.term() != term || !polled.checkpoint().equals(checkpoint)) {
      return false;
    }
    changes.forEach(change -> remove(Keys.named(change.cache(), change.key())));
    changes.forEach(change -> locks.apply(Command.of(change), now()));
    // Copies, which name no commit: this shard may hold only some of a clear's keys.
    append(null, changes.stream().map(c -> new Change(c.kind(), c.cache(), c.key())).toList());
    publish(client, Author.NOBODY, changes);
    if (!next.equals(checkpoint)) {
      checkpoint = next;
      checkpointAt = now();
    }
    verified |= verifies;
    world.scheduler.log(
        () -> "%s imports %s up to '%s', verified %s".formatted(this, changes, next, verified));
    world.judge.onCheckpoint(this);
    return true;
  }

  Reply run(
      FakeStore writer,
      List<Request> requests,
      long trustedTerm,
      @Nullable Place carryAfter,
      boolean late) {
    open();
    ShardState carried = carryAfter == null ? null : poll(writer, carryAfter);
    List<Answer> answers = new ArrayList<>(requests.size());
    List<Change> changes = new ArrayList<>();
    for (Request request : requests) {
      Command op = request.command();
      if (op.needsTrust() && trustedTerm != term) {
        answers.add(new Answer(Status.UNTRUSTED, null));
      } else if (op instanceof Command.GetOrLease read) {
        answers.add(read(writer, read));
      } else if (op instanceof Command.ClaimToken claim) {
        answers.add(claim(writer, claim));
      } else if (op instanceof Command.Get) {
        answers.add(new Answer(Status.DONE, recordOf(Keys.of(op))));
      } else if (op.condition() instanceof Condition.Unchanged
          && (late || isFenced(request, changes))) {
        boolean invalidates = !late && op.loggedAs() != null && hasChanged(request, changes);
        answers.add(
            new Answer(invalidates ? write(op, true, late, changes) : Status.REFUSED, null));
      } else {
        answers.add(new Answer(write(op, false, late, changes), null));
      }
    }
    append(writer, changes);
    boolean told = publish(writer, Author.OTHER_NODE, changes);
    return new Reply(answers, term, latest, changes.isEmpty() ? 0 : latest, changes, told, carried);
  }

  /** Publishes the entry that a client has just appended, and tells whether others subscribe. */
  private boolean publish(FakeStore client, Author author, List<Change> changes) {
    boolean told = false;
    if (client.usesChannels && !changes.isEmpty()) {
      LogEntry entry = new LogEntry(author, log.get(log.size() - 1).changes, false);
      for (SimulatedNode node : world.nodes) {
        if (node.store != client || author == Author.NOBODY) {
          told |= node.store.receive(this, term, latest, entry);
        }
      }
    }
    return told;
  }

  private Answer read(FakeStore client, Command.GetOrLease op) {
    int key = Keys.of(op);
    boolean wantsLease = values[key] == ABSENT || op.marginMillis() == Command.GetOrLease.ALWAYS;
    if (wantsLease && (leases[key] == 0 || leasedUntil[key] <= now())) {
      if (isLocked(client, key)) {
        return new Answer(Status.LOCKED, recordOf(key));
      }
      leases[key] = op.lease();
      leasedUntil[key] = now() + Command.LEASE_MILLIS;
    }
    return new Answer(Status.DONE, recordOf(key));
  }

  private Answer claim(FakeStore client, Command.ClaimToken op) {
    if (isLocked(client, Keys.TAG)) {
      return new Answer(Status.LOCKED, null);
    }
    if (values[Keys.TAG] == ABSENT) {
      values[Keys.TAG] = world.database.read(Keys.TAG);
      token = op.body();
    }
    return new Answer(Status.DONE, recordOf(Keys.TAG));
  }

  /** A lock's expiry is a numbered change, which fences loads from before its owner's commit. */
  private boolean isLocked(FakeStore client, int key) {
    if (locks.expire(key, now())) {
      List<Change> expiry = List.of(Keys.invalidation(key));
      append(null, expiry);
      publish(client, Author.NOBODY, expiry);
    }
    return locks.exists(key);
  }

  private StoredRecord recordOf(int key) {
    // The time of writing is free to name the server, which the judge wants to know.
    byte[] stored = key == Keys.TAG ? token : new byte[] {(byte) values[key]};
    byte[] body = values[key] == ABSENT ? new byte[0] : stored;
    return new StoredRecord(id, Long.MAX_VALUE, leases[key], leasedUntil[key], body, 0);
  }

  /** A fill also gives way to a fresh record, a live lease and any lock. */
  private boolean isFenced(Request request, List<Change> ofThisBatch) {
    int key = Keys.of(request.command());
    boolean isTaken =
        values[key] != ABSENT
            || locks.exists(key)
            || (leases[key] != 0 && leasedUntil[key] > now());
    long unseen = latest - request.unchangedUpTo();
    return (isTaken && request.command().loggedAs() == null)
        || unseen < 0
        || unseen > log.size()
        || hasChanged(request, ofThisBatch);
  }

  /** Returns false also if the log does not tell. */
  private boolean hasChanged(Request request, List<Change> ofThisBatch) {
    int key = Keys.of(request.command());
    long unseen = latest - request.unchangedUpTo();
    if (unseen < 0 || unseen > log.size()) {
      return request.unchangedUpTo() == Request.KNOWN_CHANGE;
    }
    Stream<Change> logged =
        log.stream().skip(log.size() - unseen).flatMap(entry -> entry.changes.stream());
    return Stream.concat(logged, ofThisBatch.stream())
        .anyMatch(change -> Keys.contains(Keys.named(change.cache(), change.key()), key));
  }

  private Status write(Command op, boolean overtaken, boolean late, List<Change> changes) {
    int named = Keys.named(op.cache(), op.key()) & keys;
    int key = Integer.numberOfTrailingZeros(named);
    if (op.condition() instanceof Condition.HoldsLease held
        && (late || leases[key] != held.lease())) {
      return Status.REFUSED;
    }
    remove(named);
    boolean meetsLock = op instanceof Command.Put && locks.exists(key);
    locks.apply(op, now());
    if (op instanceof Command.Put put && !late && !meetsLock && !overtaken) {
      values[key] = put.body()[0];
    }
    Commit commit = world.database.causeOf(op);
    if (op.loggedAs() != null) {
      // A clear reaches each shard by itself, so this one's entry does not vouch for the others.
      boolean isWhole = commit != null && named == commit.keys;
      Change change = meetsLock || overtaken ? Keys.invalidation(key) : op.change();
      changes.add(world.database.traced(change, isWhole ? commit : null));
    }
    if (commit != null) {
      taken.add(new Notice(commit, named, now()));
    }
    return overtaken ? Status.OVERTAKEN : meetsLock ? Status.LOCKED : Status.DONE;
  }

  private void append(@Nullable Object writer, List<Change> changes) {
    if (!changes.isEmpty()) {
      latest++;
      if (changes.size() >= LARGE_ENTRY) {
        log.replaceAll(Entry::summarizedIfLarge);
      }
      log.add(new Entry(writer, changes, false));
      if (log.size() > world.shape.logEntries()) {
        log.remove(0);
      }
      world.scheduler.log(
          () ->
              "%s numbers %x/%d, holds %s".formatted(this, term, latest, Arrays.toString(values)));
    }
  }

  @Override
  public String toString() {
    return "redis-" + Integer.toHexString(id);
  }
}
