package io.tieredcache.internal.sync.simulation;

import static java.util.Objects.requireNonNullElse;

import io.tieredcache.StoreException;
import io.tieredcache.internal.l2.Command;
import io.tieredcache.internal.l2.Condition;
import io.tieredcache.internal.l2.L2.KeyPage;
import io.tieredcache.internal.l2.PendingCommand;
import io.tieredcache.internal.l2.Place;
import io.tieredcache.internal.l2.Reply;
import io.tieredcache.internal.l2.ShardState;
import io.tieredcache.internal.l2.ShardState.Author;
import io.tieredcache.internal.l2.ShardState.LogEntry;
import io.tieredcache.internal.l2.Store;
import io.tieredcache.internal.runtime.Futures;
import io.tieredcache.spi.Change;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One node's client of its site's Redis. Requests and messages may be lost, late, or overtake each
 * other.
 */
final class FakeStore implements Store {
  static final int TIMEOUT_MILLIS = 500;

  /** The way to one shard. */
  final class Route {
    final FakeLink link = new FakeLink(scheduler);
    FakeRedis server;
    String lastPolledCheckpoint = "";

    /** Set where a load balancer sends calls and polls different ways. */
    @Nullable FakeRedis serverOfCalls;

    /** Set where messages still come from a server that the requests have left. */
    @Nullable FakeRedis subscribedTo;

    boolean changesServerEachTime;

    /** Until then, Redis counts this node as a subscriber although it gets few of the messages. */
    long losesMessagesUntil;

    private long movedAt = scheduler.now();

    private Route(FakeRedis server) {
      this.server = server;
    }

    void moveTo(FakeRedis next) {
      movedAt = next == server ? movedAt : scheduler.now();
      server = next;
    }

    boolean hasNotMovedSince(long time) {
      return movedAt < time;
    }

    boolean isSoundSince(long time) {
      return server.isUp && hasNotMovedSince(time) && link.isSoundSince(time);
    }
  }

  final List<Route> routes = new ArrayList<>();
  final StoreException noAnswer = new StoreException("no answer", null);
  CompletableFuture<Void> connected = Futures.done();
  boolean usesChannels;

  private final Scheduler scheduler;
  private final FakeJvm jvm;
  private Observer observer;
  private boolean closed;

  FakeStore(Scheduler scheduler, FakeJvm jvm, List<FakeRedis> servers) {
    this.scheduler = scheduler;
    this.jvm = jvm;
    servers.forEach(this::addShard);
  }

  void addShard(FakeRedis server) {
    routes.add(new Route(server));
  }

  Route routeOf(int key) {
    return routes.get(shardOf(Keys.textOf(key)));
  }

  /** Takes a message from a server, and tells whether this node is one of its subscribers. */
  boolean receive(FakeRedis server, long term, long number, LogEntry entry) {
    for (int index = 0; index < routes.size(); index++) {
      Route route = routes.get(index);
      int shard = index;
      if (requireNonNullElse(route.subscribedTo, route.server) == server
          && usesChannels
          && observer != null
          && !closed) {
        boolean isLossy = scheduler.now() < route.losesMessagesUntil;
        int copies = route.link.cutFor() > 0 ? 0 : isLossy ? scheduler.between(-1, 2) : 1;
        for (int copy = 0; copy < copies; copy++) {
          jvm.after(route.link.delay(), () -> publish(shard, term, number, entry));
        }
        return true;
      }
    }
    return false;
  }

  private void publish(int shard, long term, long number, LogEntry entry) {
    if (entry.author() != Author.THIS_NODE) {
      scheduler.watch(() -> observer.published(shard, term, number, entry));
    }
  }

  private <T> CompletableFuture<T> send(int shard, Function<FakeRedis, T> script) {
    CompletableFuture<T> reply = new CompletableFuture<>();
    Route route = routes.get(shard);
    FakeRedis server = route.changesServerEachTime ? route.server.copy() : route.server;
    if (closed || jvm.isKilled() || route.link.cutFor() > 0 || !server.isUp) {
      failAfter(scheduler.oneIn(4) ? 1 : TIMEOUT_MILLIS, reply);
      return reply;
    }
    int there = route.link.delay();
    int back = route.link.delay();
    if (there + back >= TIMEOUT_MILLIS) {
      failAfter(TIMEOUT_MILLIS, reply);
    }
    scheduler.after(
        there,
        () -> {
          T result = server.isUp ? script.apply(server) : null;
          if (result == null || route.link.cutFor() > 0) {
            failAfter(Math.max(0, TIMEOUT_MILLIS - there), reply);
          } else if (there + back < TIMEOUT_MILLIS) {
            jvm.after(back, () -> reply.complete(result));
          }
        });
    return reply;
  }

  private void failAfter(long millis, CompletableFuture<?> reply) {
    jvm.after(millis, () -> reply.completeExceptionally(noAnswer));
  }

  @Override
  public CompletableFuture<Void> start(Observer observer) {
    this.observer = observer;
    return connected;
  }

  @Override
  public int shards() {
    return routes.size();
  }

  @Override
  public int shardOf(String key) {
    return Keys.shardOf(key, shards());
  }

  @Override
  public void submit(int shard, List<? extends PendingCommand> ops) {
    long trustedTerm = observer.trustedTerm(shard);
    long deadline = scheduler.now() + TIMEOUT_MILLIS;
    Place carryAfter = usesChannels && scheduler.oneIn(2) ? observer.place(shard) : null;
    List<FakeRedis.Request> requests =
        ops.stream().map(op -> requestFor(op.command(), shard, trustedTerm)).toList();
    FakeRedis detour = routes.get(shard).serverOfCalls;
    send(
            shard,
            server ->
                requireNonNullElse(detour, server)
                    .run(this, requests, trustedTerm, carryAfter, scheduler.now() >= deadline))
        .handle(
            (reply, failure) -> {
              if (failure == null) {
                conclude(shard, ops, reply);
              } else {
                observer.failed(shard, noAnswer);
                PendingCommand.failAll(ops, noAnswer);
              }
              return null;
            })
        .exceptionally(
            bug -> {
              scheduler.fail("exception", Futures.unwrap(bug).toString());
              return null;
            });
  }

  /** A fence is judged as its command leaves, as far as the node has applied the log. */
  private FakeRedis.Request requestFor(Command command, int shard, long trustedTerm) {
    Place applied = observer.place(shard);
    if (command.condition() instanceof Condition.Unchanged fence
        && !fence.asFarAsApplied().getAsBoolean()) {
      return new FakeRedis.Request(command, FakeRedis.Request.KNOWN_CHANGE);
    }
    return new FakeRedis.Request(
        command, applied.term() == trustedTerm ? applied.number() : FakeRedis.Request.OTHER_TERM);
  }

  private void conclude(int shard, List<? extends PendingCommand> ops, FakeRedis.Reply reply) {
    ShardState carried = reply.carried();
    for (int i = 0; carried != null && i < carried.entries().size(); i++) {
      publish(shard, carried.term(), carried.logStart() + 1 + i, carried.entries().get(i));
    }
    Reply.Moment moment = new Reply.Moment(shard, scheduler.now(), reply.term(), reply.latest());
    List<Reply> replies = new ArrayList<>();
    for (int i = 0; i < ops.size(); i++) {
      FakeRedis.Answer answer = reply.answers().get(i);
      replies.add(Reply.to(ops.get(i).command(), answer.status(), answer.record(), moment));
    }
    Runnable advancePosition =
        () -> {
          if (reply.number() != 0) {
            observer.committed(
                shard, reply.term(), reply.number(), reply.changes(), reply.othersWereTold());
          }
        };
    PendingCommand.settle(
        ops.stream().map(Watched::new).toList(), replies, () -> scheduler.watch(advancePosition));
  }

  /** Fails the schedule on an exception, which settling a batch would only log. */
  private final class Watched implements PendingCommand {
    private final PendingCommand pending;

    Watched(PendingCommand pending) {
      this.pending = pending;
    }

    @Override
    public Command command() {
      return pending.command();
    }

    @Override
    public void applyToL1(Reply reply) {
      scheduler.watch(() -> pending.applyToL1(reply));
    }

    @Override
    public void complete(Reply reply) {
      scheduler.watch(() -> pending.complete(reply));
    }
  }

  @Override
  public CompletableFuture<ShardState> poll(int shard, Place after) {
    return send(shard, server -> server.poll(this, after))
        .thenApply(
            state -> {
              routes.get(shard).lastPolledCheckpoint = state.checkpoint();
              return state;
            });
  }

  @Override
  public CompletableFuture<Boolean> importChanges(
      int shard, ShardState polled, List<Change> changes, String checkpoint, boolean verified) {
    return send(shard, server -> server.importChanges(this, polled, changes, checkpoint, verified));
  }

  @Override
  public CompletableFuture<Void> reset(int shard, long term) {
    return send(
            shard,
            server -> {
              server.reset(term);
              return true;
            })
        .thenRun(() -> {});
  }

  @Override
  public CompletableFuture<KeyPage> scan(int shard, String cache, String cursor) {
    throw new UnsupportedOperationException("No simulated node lists keys");
  }

  @Override
  public long requests() {
    return 0;
  }

  @Override
  public long failures() {
    return 0;
  }

  @Override
  public void close() {
    closed = true;
  }
}
