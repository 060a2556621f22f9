package io.tieredcache.internal.bloom;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Splitter;
import com.google.common.hash.BloomFilter;
import com.google.common.hash.Funnels;
import com.google.common.primitives.Longs;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.tieredcache.internal.format.Body;
import io.tieredcache.internal.format.StoredRecord;
import io.tieredcache.internal.l2.ChangeFeed;
import io.tieredcache.internal.l2.Command;
import io.tieredcache.internal.l2.Condition;
import io.tieredcache.internal.l2.L2;
import io.tieredcache.internal.l2.Place;
import io.tieredcache.internal.l2.Reply;
import io.tieredcache.internal.runtime.Clock;
import io.tieredcache.internal.runtime.Millis;
import io.tieredcache.internal.runtime.Tokens;
import io.tieredcache.spi.Change;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Where nodes share one cache's Bloom filter: records of the internal cache, namely an index, the
 * filter in chunks, and a lease. Changes of further keys serve as signals. All calls block.
 */
final class FilterStore {
  private static final int FORMAT = Body.fingerprint("bloom-1");
  private static final int CHUNK_BYTES = 1 << 19;

  /** What nodes tell each other, each with a number. */
  enum Signal {
    /** That seeding has been stored. */
    SEEDED,
    /** The user asked for that seeding. */
    REBUILT,
    /** A node needs a newer copy than that one. */
    WANTED
  }

  /**
   * Describes a shared filter.
   *
   * @param seededAt on this node's clock
   * @param places the filter holds every key changed up to here
   */
  record Index(
      long copyId,
      long seedingId,
      long seededAt,
      long capacity,
      long seeds,
      int chunks,
      List<Place> places) {}

  final String cache;
  private final L2 l2;
  private final ChangeFeed feed;
  private final Clock clock;

  FilterStore(String cache, L2 l2, ChangeFeed feed, Clock clock) {
    this.cache = cache;
    this.l2 = l2;
    this.feed = feed;
    this.clock = clock;
  }

  private String key(String part, long number) {
    return part + ":" + number + ":" + cache;
  }

  /** Returns the number that a change bears if it is this signal, else 0. */
  long numberIn(Change change, Signal signal) {
    if (!change.cache().equals(L2.INTERNAL_CACHE)) {
      return 0;
    }
    List<String> parts = Splitter.on(':').limit(3).splitToList(String.valueOf(change.key()));
    return parts.size() == 3 && parts.get(0).equals(signal.name()) && parts.get(2).equals(cache)
        ? Objects.requireNonNullElse(Longs.tryParse(parts.get(1)), 0L)
        : 0;
  }

  void send(Signal signal, long number) {
    String key = key(signal.name(), number);
    run(Command.of(new Change(Change.Kind.INVALIDATE, L2.INTERNAL_CACHE, key)));
  }

  /** Returns false if another node has the lease. A full Redis grants none, and so stops nobody. */
  boolean lease(long token) {
    return !run(new Command.GetOrLease(
            L2.INTERNAL_CACHE, key("lease", 0), token, Command.GetOrLease.ALWAYS, false))
        .isLeasedByOther();
  }

  Command renewal(long token) {
    return new Command.RenewLease(L2.INTERNAL_CACHE, key("lease", 0), token);
  }

  void release(long token) {
    run(new Command.ReleaseLease(L2.INTERNAL_CACHE, key("lease", 0), token, 0));
  }

  @Nullable Index index() {
    Reply reply = run(new Command.Get(L2.INTERNAL_CACHE, key("index", 0)));
    ByteBuffer in = payloadOf(reply);
    if (in == null) {
      return null;
    }
    long copyId = in.getLong();
    long seedingId = in.getLong();
    long age = in.getLong() + reply.storeTime() - requireNonNull(reply.record()).writtenAt();
    long capacity = in.getLong();
    long seeds = in.getLong();
    int chunks = in.getInt();
    List<Place> places = new ArrayList<>();
    while (in.hasRemaining()) {
      places.add(new Place(in.getLong(), in.getLong()));
    }
    return new Index(copyId, seedingId, clock.now() - age, capacity, seeds, chunks, places);
  }

  /** Returns null if a chunk was evicted or replaced. */
  @Nullable KeyFilter fetch(Index index) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    for (int i = 0; i < index.chunks(); i++) {
      ByteBuffer chunk = payloadOf(run(new Command.Get(L2.INTERNAL_CACHE, key("chunk", i))));
      if (chunk == null || chunk.getLong() != index.copyId()) {
        return null;
      }
      byte[] part = new byte[chunk.remaining()];
      chunk.get(part);
      bytes.writeBytes(part);
    }
    BloomFilter<CharSequence> bits =
        BloomFilter.readFrom(
            new ByteArrayInputStream(bytes.toByteArray()), Funnels.unencodedCharsFunnel());
    KeyFilter filter = new KeyFilter(index.seedingId(), index.seededAt(), index.capacity(), bits);
    filter.seeds = index.seeds();
    return filter;
  }

  /** Shares the filter, and returns false if it is void or Redis is full. */
  @CanIgnoreReturnValue
  boolean put(KeyFilter filter) throws IOException {
    List<Place> places = feed.places(); // Read first, so that the copy has all keys up to there.
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    filter.bits.writeTo(out);
    if (filter.isVoid) {
      return false;
    }
    byte[] bytes = out.toByteArray();
    long copyId = Tokens.next();
    int chunks = 0;
    for (int at = 0; at < bytes.length; at += CHUNK_BYTES) {
      int length = Math.min(CHUNK_BYTES, bytes.length - at);
      ByteBuffer chunk = ByteBuffer.allocate(Long.BYTES + length);
      if (!store(key("chunk", chunks++), chunk.putLong(copyId).put(bytes, at, length).array())) {
        return false;
      }
    }
    ByteBuffer index = ByteBuffer.allocate(Long.BYTES * (5 + 2 * places.size()) + Integer.BYTES);
    index.putLong(copyId).putLong(filter.seedingId).putLong(clock.now() - filter.seededAt);
    index.putLong(filter.capacity).putLong(filter.seeds).putInt(chunks);
    places.forEach(place -> index.putLong(place.term()).putLong(place.number()));
    return store(key("index", 0), index.array());
  }

  private boolean store(String key, byte[] payload) {
    byte[] body = Body.wrap(FORMAT, payload);
    return run(new Command.Put(
            L2.INTERNAL_CACHE, key, body, Millis.FOREVER, 0, Condition.NONE, null))
        .isDone();
  }

  private static @Nullable ByteBuffer payloadOf(Reply read) {
    StoredRecord record = read.record();
    return record == null || Body.inspect(record, FORMAT) != Body.Content.VALUE
        ? null
        : ByteBuffer.wrap(record.bytes()).position(record.bodyOffset() + Body.HEADER_BYTES);
  }

  @CanIgnoreReturnValue
  private Reply run(Command command) {
    Reply reply = l2.execute(command).join();
    if (reply.isFailed()) {
      throw requireNonNull(reply.failure());
    }
    return reply;
  }
}
