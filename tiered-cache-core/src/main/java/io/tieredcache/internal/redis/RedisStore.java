package io.tieredcache.internal.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.tieredcache.internal.redis.Request.Reply;
import io.tieredcache.internal.store.LoggedStore;
import io.tieredcache.internal.store.Op;
import io.tieredcache.internal.store.ShardState;
import io.tieredcache.internal.store.ShardState.Author;
import io.tieredcache.internal.store.ShardState.LogEntry;
import io.tieredcache.internal.store.SharedTier.KeyPage;
import io.tieredcache.internal.store.SharedTier.Place;
import io.tieredcache.internal.store.Uint48;
import io.tieredcache.internal.util.Threads;
import io.tieredcache.internal.util.Tokens;
import io.tieredcache.spi.Change;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A namespace in Redis, reached through the scripts beside this class. */
public final class RedisStore implements LoggedStore {

  /** Records of this size travel apart from small ones. */
  private static final int BULKY_BYTES = 32 << 10;

  private static final byte TERM_IS_FINE = 0;
  private static final byte TERM_IS_DOUBTED = 1;
  private static final byte TERM_IS_GIVEN_UP = 2;

  private final KeyLayout layout;
  private final Connection connection;
  private final long writer = Tokens.next();
  private final List<Shard> shards = new ArrayList<>();

  public RedisStore(
      String namespace, RedisClients.Client client, Threads threads, long timeoutMillis) {
    layout = new KeyLayout(namespace, client.redisson().getConfig().isClusterConfig());
    connection = new Connection(client, threads, timeoutMillis);
  }

  @Override
  public CompletableFuture<Void> start(Observer observer) {
    for (int i = 0; i < layout.shards(); i++) {
      shards.add(new Shard(i, layout, connection, writer, observer));
    }
    return connection.open(shards.get(0).slot);
  }

  @Override
  public int shards() {
    return layout.shards();
  }

  @Override
  public int shardOf(String key) {
    return layout.shardOf(key);
  }

  @Override
  public void submit(int shard, List<? extends Op> ops) {
    Shard target = shards.get(shard);
    Op first = ops.get(0);
    boolean bulky = ops.size() > MAX_BATCH || first.bulky || target.bytesOf(first) >= BULKY_BYTES;
    (bulky ? target.bulkLane : target.quickLane).submit(ops);
  }

  @Override
  public CompletableFuture<ShardState> poll(int index, Place after, boolean afterOutage) {
    Shard shard = shards.get(index);
    return poll(shard, after, afterOutage ? TERM_IS_DOUBTED : TERM_IS_FINE)
        .thenApply(reply -> stateOf(index, reply))
        .thenCompose(state -> afterOwnAnswers(shard, state));
  }

  private static CompletableFuture<List<byte[]>> poll(Shard shard, Place after, byte doubt) {
    ByteBuffer place = ByteBuffer.allocate(2 * Uint48.BYTES + 1);
    Uint48.write(place, after.term());
    Uint48.write(place, after.number());
    Request request = new Request(Script.POLL, shard.stateKey);
    request.args.add(place.put(doubt).array());
    return shard.send(request, false).thenApply(Reply::parts);
  }

  /** If a poll overtook the answer to this node's own put, following it would evict that value. */
  private static CompletableFuture<ShardState> afterOwnAnswers(Shard shard, ShardState state) {
    if (state.entries().stream().noneMatch(entry -> entry.author() == Author.THIS_NODE)) {
      return completedFuture(state);
    }
    return shard.quickLane.drained().thenCombine(shard.bulkLane.drained(), (a, b) -> state);
  }

  /** Returns null if an entry is damaged, which the node must take for a gap in the log. */
  private @Nullable List<LogEntry> entriesOf(int shard, List<byte[]> log) {
    List<LogEntry> entries = new ArrayList<>(log.size());
    try {
      for (byte[] entry : log) {
        List<Change> changes = layout.changesOf(shard, entry);
        long id = Uint48.read(entry, 0);
        Author author =
            id == writer ? Author.THIS_NODE : id == 0 ? Author.NOBODY : Author.OTHER_NODE;
        entries.add(new LogEntry(author, changes));
      }
    } catch (IllegalArgumentException damaged) {
      return null;
    }
    return entries;
  }

  private ShardState stateOf(int shard, List<byte[]> reply) {
    List<LogEntry> entries = entriesOf(shard, reply.subList(2, reply.size()));
    ByteBuffer head = ByteBuffer.wrap(reply.get(0)).position(Uint48.BYTES);
    return new ShardState(
        /* term= */ Uint48.read(head),
        /* latest= */ Uint48.read(head),
        /* termAgeMillis= */ Uint48.read(head),
        /* previousTerm= */ Uint48.read(head),
        /* survived= */ Uint48.read(head),
        /* verified= */ head.get() == 1,
        /* checkpoint= */ new String(reply.get(1), UTF_8),
        /* checkpointAgeMillis= */ Uint48.read(head),
        /* sweepDue= */ head.get() == 1,
        /* logStart= */ entries == null ? -1 : Uint48.read(head) - 1,
        entries == null ? List.of() : entries);
  }

  @Override
  public CompletableFuture<Boolean> importChanges(
      int shard, ShardState polled, List<Change> changes, String checkpoint, boolean verified) {
    Batch batch =
        new Batch(shards.get(shard), polled.term(), changes.stream().map(Op::of).toList());
    Request request = new BatchScript(batch).forImport(polled.checkpoint(), checkpoint, verified);
    return batch.shard.send(request, false).thenApply(BatchScript::wasImported);
  }

  @Override
  public CompletableFuture<Void> reset(int shard, long term) {
    return poll(shards.get(shard), new Place(term, 0), TERM_IS_GIVEN_UP).thenRun(() -> {});
  }

  @Override
  public CompletableFuture<SweepStep> sweep(int shard, SweepStep previous, long expiredLongerThan) {
    String pattern = layout.stateKey(shard) + ":*";
    return run(
            Script.SWEEP,
            shard,
            writer,
            previous.records(),
            previous.locks(),
            pattern,
            expiredLongerThan)
        .thenApply(RedisStore::stepOf);
  }

  private static SweepStep stepOf(List<byte[]> reply) {
    if (reply.isEmpty()) {
      return new SweepStep(false, "", "", Map.of());
    }
    Map<Integer, Long> expiredBytes = new HashMap<>();
    for (ByteBuffer sizes = ByteBuffer.wrap(reply.get(2)); sizes.hasRemaining(); ) {
      expiredBytes.put((int) sizes.getShort(), Uint48.read(sizes));
    }
    return new SweepStep(
        true, new String(reply.get(0), UTF_8), new String(reply.get(1), UTF_8), expiredBytes);
  }

  @Override
  public CompletableFuture<Void> endSweep(int shard, long pauseMillis) {
    return run(Script.SWEEP, shard, writer, "", "", "", 0, pauseMillis).thenRun(() -> {});
  }

  @Override
  public CompletableFuture<KeyPage> scan(int shard, String cache, String cursor) {
    String prefix = layout.cacheKey(shard, cache) + ":";
    return run(Script.SCAN, shard, cursor, prefix + "*")
        .thenApply(
            reply ->
                new KeyPage(
                    reply.stream()
                        .skip(1)
                        .map(key -> new String(key, UTF_8).substring(prefix.length()))
                        .toList(),
                    new String(reply.get(0), UTF_8)));
  }

  private CompletableFuture<List<byte[]>> run(Script script, int shard, Object... args) {
    Request request = new Request(script, shards.get(shard).stateKey);
    Stream.of(args).forEach(arg -> request.args.add(arg.toString().getBytes(UTF_8)));
    return connection.send(request, shards.get(shard).slot, false).thenApply(Reply::parts);
  }

  @Override
  public long requests() {
    return connection.requests();
  }

  @Override
  public long failures() {
    return connection.failures();
  }

  @Override
  public void close() {
    connection.close();
  }
}
