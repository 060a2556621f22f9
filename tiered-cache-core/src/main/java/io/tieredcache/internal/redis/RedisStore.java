package io.tieredcache.internal.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.tieredcache.Health;
import io.tieredcache.internal.format.KeyLayout;
import io.tieredcache.internal.format.Uint48;
import io.tieredcache.internal.l2.Command;
import io.tieredcache.internal.l2.L2;
import io.tieredcache.internal.l2.L2.KeyPage;
import io.tieredcache.internal.l2.L2Reader;
import io.tieredcache.internal.l2.PendingCommand;
import io.tieredcache.internal.l2.Place;
import io.tieredcache.internal.l2.ShardState;
import io.tieredcache.internal.l2.ShardState.Author;
import io.tieredcache.internal.l2.ShardState.LogEntry;
import io.tieredcache.internal.l2.Store;
import io.tieredcache.internal.redis.Connection.Route;
import io.tieredcache.internal.redis.Request.Response;
import io.tieredcache.internal.redis.transport.RedisClients;
import io.tieredcache.internal.redis.transport.Topology;
import io.tieredcache.internal.runtime.Clock;
import io.tieredcache.internal.runtime.Text;
import io.tieredcache.internal.runtime.Threads;
import io.tieredcache.internal.runtime.Tokens;
import io.tieredcache.spi.Change;
import io.tieredcache.spi.Finding;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A namespace in Redis, reached through the scripts beside this class. */
public final class RedisStore implements Store {

  /** Records of this size travel apart from small ones. */
  private static final int BULKY_BYTES = 32 << 10;

  /** In the head of a poll's reply, after the time. */
  private static final int SWEEP_DUE_AT = Uint48.BYTES;

  private final String namespace;
  private final Connection connection;
  private final long backupBudget;
  private final long writer = Tokens.next();

  // These change once, if a single address turns out to be a cluster's.
  private volatile KeyLayout layout;
  private volatile List<ShardParts> shards = List.of();

  /** Large commands have a batcher of their own, so that small ones do not queue behind them. */
  private record ShardParts(Shard shard, Batcher main, Batcher bulk, Sweeper sweeper) {}

  public RedisStore(
      String namespace,
      RedisClients.Client client,
      Threads threads,
      long timeoutMillis,
      long backupBudget) {
    Script.load();
    this.namespace = namespace;
    this.backupBudget = backupBudget;
    Topology topology = new Topology(namespace, client);
    layout = topology.layout();
    connection = new Connection(topology, threads, timeoutMillis);
  }

  @Override
  public CompletableFuture<Void> start(Observer observer) {
    use(layout, observer);
    return connection.open(
        found -> {
          if (found != layout) {
            use(found, observer);
            observer.resharded();
          }
        });
  }

  private void use(KeyLayout chosen, Observer observer) {
    shards =
        IntStream.range(0, chosen.shards())
            .mapToObj(index -> partsOf(index, chosen, observer))
            .toList();
    layout = chosen;
  }

  private ShardParts partsOf(int index, KeyLayout chosen, Observer observer) {
    Shard shard = new Shard(index, chosen, connection, writer, observer);
    String part = chosen.shards() > 1 ? "Redis shard " + index : "Redis";
    return new ShardParts(
        shard,
        new Batcher(shard, Route.MAIN, observer),
        new Batcher(shard, Route.BULK, observer),
        new Sweeper(
            shard,
            new SweepPlanner(backupBudget, chosen.shards()),
            connection.clock,
            "The sweep of " + part + " of namespace " + Text.quote(namespace)));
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
  public void submit(int shard, List<? extends PendingCommand> commands) {
    ShardParts target = shards.get(shard);
    (isBulky(target.shard, commands) ? target.bulk : target.main).submit(commands);
  }

  private static boolean isBulky(Shard shard, List<? extends PendingCommand> commands) {
    Command first = commands.get(0).command();
    if (commands.size() > MAX_BATCH || first.cache().equals(L2.INTERNAL_CACHE)) {
      return true;
    }
    if (first instanceof Command.Get || first instanceof Command.GetOrLease) {
      CacheState cache = shard.stateOf(first.cache());
      return cache.recordBytes() >= BULKY_BYTES || cache.mayOverflow(commands.size());
    }
    for (PendingCommand pending : commands) {
      if (shard.bytesOf(pending.command()) >= BULKY_BYTES) {
        return true;
      }
    }
    return false;
  }

  @Override
  public CompletableFuture<ShardState> poll(int index, Place after) {
    ShardParts parts = shards.get(index);
    return poll(parts.shard, after, false)
        .thenCompose(
            reply -> {
              if (reply.get(0)[SWEEP_DUE_AT] == 1) {
                parts.sweeper.start();
              }
              return afterOwnAnswers(parts, stateOf(index, reply));
            });
  }

  private static CompletableFuture<List<byte[]>> poll(Shard shard, Place after, boolean givesUp) {
    ByteBuffer place = ByteBuffer.allocate(2 * Uint48.BYTES + 1);
    Uint48.write(place, after.term());
    Uint48.write(place, after.number());
    Request request = new Request(Script.POLL, shard.stateKey);
    request.args.add(place.put((byte) (givesUp ? 1 : 0)).array());
    request.checksPrimary = true;
    return shard.send(request, Route.MAIN).thenApply(Response::parts);
  }

  /**
   * A poll may overtake the answer to this node's own put on the bulk socket. Following it would
   * evict that value, so it waits for the answer, but only briefly: everything waits for polls.
   */
  private CompletableFuture<ShardState> afterOwnAnswers(ShardParts parts, ShardState state) {
    CompletableFuture<Void> answered = parts.bulk.drained();
    if (answered.isDone()
        || state.entries().stream().noneMatch(entry -> entry.author() == Author.THIS_NODE)) {
      return completedFuture(state);
    }
    CompletableFuture<ShardState> waited = answered.thenApply(done -> state);
    connection.clock.after(Clock.TICK_MILLIS, () -> waited.complete(state));
    return waited;
  }

  /** Returns null if an entry is damaged, which the node must take for a gap in the log. */
  private @Nullable List<LogEntry> entriesOf(int shard, List<byte[]> log) {
    try {
      return log.stream().map(shards.get(shard).shard.log::decode).toList();
    } catch (IllegalArgumentException damaged) {
      return null;
    }
  }

  private ShardState stateOf(int shard, List<byte[]> reply) {
    List<LogEntry> entries = entriesOf(shard, reply.subList(2, reply.size()));
    ByteBuffer head = ByteBuffer.wrap(reply.get(0)).position(SWEEP_DUE_AT + 1);
    return new ShardState(
        /* term= */ Uint48.read(head),
        /* latest= */ Uint48.read(head),
        /* termAgeMillis= */ Uint48.read(head),
        /* previousTerm= */ Uint48.read(head),
        /* survived= */ Uint48.read(head),
        /* verified= */ head.get() == 1,
        /* checkpoint= */ new String(reply.get(1), UTF_8),
        /* checkpointAgeMillis= */ Uint48.read(head),
        /* hasLocks= */ head.get() == 1,
        /* logStart= */ entries == null ? -1 : Uint48.read(head) - 1,
        entries == null ? List.of() : entries);
  }

  @Override
  public CompletableFuture<Boolean> importChanges(
      int index, ShardState polled, List<Change> changes, String checkpoint, boolean verified) {
    Shard shard = shards.get(index).shard;

    Batch batch =
        new Batch(
            shard,
            polled.term(),
            shard.log.observer(),
            changes.stream().map(Command::of).toList(),
            resent -> false);
    Request request =
        new BatchScript(batch, shard).forImport(polled.checkpoint(), checkpoint, verified);
    return shard
        .send(request, Route.MAIN)
        .thenApply(Response::parts)
        .thenApply(BatchScript::wasImported);
  }

  @Override
  public CompletableFuture<Void> reset(int shard, long term) {
    return poll(shards.get(shard).shard, new Place(term, 0), true).thenRun(() -> {});
  }

  @Override
  public CompletableFuture<KeyPage> scan(int index, String cache, String cursor) {
    Shard shard = shards.get(index).shard;
    String prefix = layout.cacheKey(index, cache) + ":";
    Request request = new Request(Script.CONFIRM, shard.stateKey);
    request.followUp = () -> ScanPage.command(prefix, cursor);
    return shard
        .send(request, Route.MAIN)
        .thenApply(ScanPage::of)
        .thenApply(
            page ->
                new KeyPage(
                    page.keys().stream()
                        .map(key -> new String(key, UTF_8).substring(prefix.length()))
                        .toList(),
                    page.cursor()));
  }

  /** Returns the id that this node's changes have in the log. */
  public long writer() {
    return writer;
  }

  /** Stores what this node says of itself, in the first shard. */
  public CompletableFuture<Void> register(String status) {
    Shard shard = shards.get(0).shard;
    ByteBuffer id = ByteBuffer.allocate(Uint48.BYTES);
    Uint48.write(id, writer);
    Request request = new Request(Script.REGISTER, shard.stateKey);
    request.args.addAll(List.of(id.array(), status.getBytes(UTF_8)));
    return shard.sendUncounted(request).thenRun(() -> {});
  }

  public List<Finding> check() {
    return RedisCheck.run(connection::openPlainClient, layout);
  }

  public L2Reader openReader() {
    return new RedisReader(connection.openPlainClient(), layout);
  }

  @Override
  public void report(List<Health.Problem> problems) {
    shards.forEach(parts -> parts.sweeper.report(problems));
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
