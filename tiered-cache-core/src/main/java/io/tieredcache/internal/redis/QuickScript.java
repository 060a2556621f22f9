package io.tieredcache.internal.redis;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Sets;
import io.tieredcache.internal.format.StoredRecord;
import io.tieredcache.internal.format.Uint48;
import io.tieredcache.internal.l2.Command;
import io.tieredcache.internal.l2.Condition;
import io.tieredcache.internal.l2.Name;
import io.tieredcache.internal.l2.Reply.Moment;
import io.tieredcache.internal.l2.Reply.Status;
import io.tieredcache.internal.redis.Batch.Item;
import io.tieredcache.internal.redis.Request.Reply;
import io.tieredcache.internal.runtime.Millis;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The request and the reply of {@code quick.lua}, for which this node does most of the work. */
final class QuickScript {
  private static final int ASSUMPTIONS_BYTES = 30;

  /** A record's life counts from when it was built, and may be this many times its journey. */
  private static final int LIFE_PER_JOURNEY = 100;

  private static final long MIN_JOURNEY_MILLIS = 10;
  private static final byte[] FOREVER = Request.text(Millis.FOREVER);

  final long[] generations;
  private final Batch batch;
  private final long builtAt;
  private final long journeyMillis;
  private final long unchangedUpTo;

  private QuickScript(Batch batch, long[] generations, long journeyMillis, long unchangedUpTo) {
    this.unchangedUpTo = unchangedUpTo;
    this.batch = batch;
    this.generations = generations;
    this.builtAt = batch.shard.serverTime();
    this.journeyMillis = journeyMillis;
  }

  /** Returns null if the batch needs the general script. */
  static @Nullable QuickScript tryFor(Batch batch) {
    if (batch.trustedTerm == 0 || !batch.leases.isEmpty()) {
      return null;
    }
    long journey = batch.shard.timeoutMillis();
    long unchangedUpTo = Uint48.MAX;
    boolean removes = false;
    for (Item item : batch.writes) {
      Command command = item.command();
      boolean applies = command.condition() instanceof Condition.None;
      if (command.condition() instanceof Condition.Unchanged fence) {
        unchangedUpTo = batch.unchangedUpTo(fence);
        applies = unchangedUpTo != Uint48.MAX && command instanceof Command.Put;
      }
      if (!applies || command.loggedAs() == null) {
        return null;
      }
      if (command instanceof Command.Remove) {
        removes = true;
      } else if (command instanceof Command.Put put
          && !BatchScript.isUploaded(put)
          && !(removes && followsRemoval(batch.writes, put))) {
        journey = Math.min(journey, put.lifeMillis() / LIFE_PER_JOURNEY);
      } else {
        return null;
      }
    }
    if (unchangedUpTo != Uint48.MAX && repeatsKey(batch.writes)) {
      return null;
    }
    long[] generations = new long[batch.caches.size()];
    for (int i = 0; i < generations.length; i++) {
      generations[i] = batch.caches.get(i).generation;
      if (generations[i] == 0) {
        return null;
      }
    }
    // A batch that is bound to come too late would only pay for a second trip.
    long shortest = Math.max(MIN_JOURNEY_MILLIS, batch.shard.quickestNanos() / 1_000_000 * 2);
    return journey < shortest ? null : new QuickScript(batch, generations, journey, unchangedUpTo);
  }

  private static boolean repeatsKey(List<Item> writes) {
    Set<Name> names = Sets.newHashSetWithExpectedSize(writes.size());
    return !writes.stream()
        .map(Item::command)
        .allMatch(write -> names.add(new Name(write.cache(), write.key())));
  }

  /** The script removes last, which must not undo a later put of the same key. */
  @SuppressWarnings("ReferenceEquality") // Equal commands may come twice.
  private static boolean followsRemoval(List<Item> writes, Command put) {
    for (int i = 0; writes.get(i).command() != put; i++) {
      if (writes.get(i).command() instanceof Command.Remove removal
          && removal.key().equals(put.key())) {
        return true;
      }
    }
    return false;
  }

  Request request() {
    Request request = new Request(Script.QUICK, batch.shard.stateKey);
    List<byte[]> removals = new ArrayList<>();
    List<byte[]> records = new ArrayList<>(2 * batch.writes.size());
    byte[][] names = new byte[batch.writes.size()][];
    for (int i = 0; i < names.length; i++) {
      Item item = batch.writes.get(i);
      names[i] = item.name();
      if (item.command() instanceof Command.Put put) {
        request.keys.add(item.name());
        long kept = put.lifeMillis() + put.keepMillis();
        records.add(
            StoredRecord.format(
                generations[item.cache()], builtAt, builtAt + put.lifeMillis(), put.body()));
        records.add(kept >= Millis.FOREVER ? FOREVER : Request.text(kept));
      } else {
        removals.add(item.name());
      }
    }
    request.keys.addAll(removals);
    request.args.add(assumptions(records.size() / 2));
    batch.caches.forEach(cache -> request.args.add(cache.generationField));
    if (names.length > 0) {
      request.args.add(logEntry(names));
      request.args.addAll(records);
    }
    return request;
  }

  private byte[] assumptions(int puts) {
    ByteBuffer packed = ByteBuffer.allocate(ASSUMPTIONS_BYTES + generations.length * Uint48.BYTES);
    Uint48.write(packed, batch.trustedTerm);
    Uint48.write(packed, builtAt);
    Uint48.write(packed, builtAt + journeyMillis);
    Uint48.write(packed, unchangedUpTo);
    packed.putShort((short) puts).putShort((short) generations.length);
    packed.putShort((short) batch.changedCaches);
    for (long generation : generations) {
      Uint48.write(packed, generation);
    }
    return packed.array();
  }

  private byte[] logEntry(byte[][] names) {
    int size = Uint48.BYTES + names.length;
    for (byte[] name : names) {
      size += name.length;
    }
    ByteBuffer entry = ByteBuffer.allocate(size);
    Uint48.write(entry, batch.shard.writer);
    for (int i = 0; i < names.length; i++) {
      entry
          .put(KeyLayout.markerOf(requireNonNull(batch.writes.get(i).command().loggedAs())))
          .put(names[i]);
    }
    return entry.array();
  }

  static boolean declined(Reply reply) {
    return reply.parts().get(0).length == 0;
  }

  void answer(Moment moment) {
    for (Item item : batch.writes) {
      StoredRecord record =
          item.command() instanceof Command.Put put
              ? StoredRecord.written(put.body(), builtAt, put.lifeMillis())
              : null;
      batch.answer(item, Status.DONE, record, moment);
    }
  }
}
