package io.tieredcache.internal.sync.simulation;

import static io.tieredcache.internal.sync.simulation.FakeRedis.ABSENT;

import io.tieredcache.Health;
import io.tieredcache.StoreException;
import io.tieredcache.internal.l2.Command;
import io.tieredcache.internal.l2.Condition;
import io.tieredcache.internal.l2.L2.L1Effect;
import io.tieredcache.internal.l2.Reply;
import io.tieredcache.internal.l2.Reply.Status;
import io.tieredcache.internal.runtime.Clock;
import io.tieredcache.internal.sync.SharedL2;
import io.tieredcache.internal.sync.SyncSettings;
import io.tieredcache.internal.sync.simulation.Judge.Read;
import io.tieredcache.internal.sync.simulation.Shape.Channels;
import io.tieredcache.spi.Change;
import io.tieredcache.spi.Change.Kind;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** The real sync layer, under the least engine that follows the real one's rules. */
final class SimulatedNode {
  final Site site;
  final FakeJvm jvm;
  final Clock clock;
  final FakeStore store;
  final FakeChannel channel;
  final SharedL2 tier;
  final SimulatedL1 l1;

  int openCalls;

  private final World world;
  private final Scheduler scheduler;
  private final Database database;

  private final int id;

  SimulatedNode(World world, Site site, List<FakeRedis> servers) {
    this.world = world;
    this.site = site;
    scheduler = world.scheduler;
    database = world.database;
    id = world.nextId();
    jvm = new FakeJvm(scheduler);
    clock = new Clock(jvm);
    store = new FakeStore(scheduler, jvm, servers);
    channel = new FakeChannel(scheduler, jvm, world.topic);
    Shape shape = world.shape;
    store.usesChannels =
        shape.channels() == Channels.ALL
            || (shape.channels() == Channels.SOME && scheduler.oneIn(2));
    SyncSettings settings =
        new SyncSettings("shop", shape.hasBus() ? channel : null, 0, shape.limits());
    l1 = new SimulatedL1(world, this);
    tier = new SharedL2(store, l1, clock, jvm, jvm, settings);
  }

  void start() {
    clock.everyTick(() -> scheduler.watch(tier::tick));
    tier.start();
  }

  void close() {
    clock.stop();
    tier.close();
    kill();
  }

  void kill() {
    jvm.kill();
    world.nodes.remove(this);
    for (Commit commit : database.commits) {
      if (commit.writer == this) {
        scheduler.after(FakeStore.TIMEOUT_MILLIS, () -> commit.endedAt = scheduler.now());
      }
    }
  }

  /** Returns whether the engine would serve L1 as fresh, rather than as a backup. */
  boolean vouchesForL1() {
    return clock.now() < tier.confirmedAt() + Judge.STALENESS_MILLIS;
  }

  boolean isHealthy() {
    return problems().isEmpty();
  }

  List<Health.Problem> problems() {
    List<Health.Problem> problems = new ArrayList<>();
    tier.report(problems);
    return problems;
  }

  void execute(List<Command> ops, L1Effect effect, Consumer<List<Reply>> done) {
    CompletableFuture<List<Reply>> replies = tier.execute(ops, effect);
    await(replies, answered -> done.accept(replies.join()));
  }

  /** Counts a call as open until the future ends, and then tells whether it succeeded. */
  void await(CompletableFuture<?> future, Consumer<Boolean> then) {
    openCalls++;
    future.whenComplete(
        (result, failure) -> {
          openCalls--;
          scheduler.watch(() -> then.accept(failure == null));
        });
  }

  /** Goes on after the time that the application takes for a query. */
  void afterWork(Runnable next) {
    afterWork(scheduler.between(0, scheduler.oneIn(8) ? 1_000 : 5), next);
  }

  void afterWork(int millis, Runnable next) {
    CompletableFuture<Void> work = new CompletableFuture<>();
    await(work, done -> next.run());
    jvm.after(millis, () -> work.complete(null));
  }

  /** Calls {@code sync()}, and then reads every key. */
  void syncAndReadAll() {
    long calledAt = scheduler.now();
    await(
        tier.sync(),
        synced -> {
          if (synced) {
            readAll(calledAt);
          }
        });
  }

  /** Reads every key, after a {@code sync()} that was called at the given time, if not 0. */
  void readAll(long syncedAt) {
    List<Command> ops = new ArrayList<>();
    List<Read> misses = new ArrayList<>();
    int[] dropsBefore = l1.drops.clone();
    for (int key = 0; key < Keys.COUNT; key++) {
      Read read = new Read(this, key, scheduler.now(), syncedAt, l1.known[key]);
      if (l1.versions[key] != ABSENT) {
        world.judge.onRead(read, l1.versions[key], null);
      } else if (key != Keys.TAG) {
        misses.add(read);
        ops.add(lease(key, 0));
      } else if (world.usesTag) {
        new TaggedPage(world, this).fetch(read);
      }
    }
    execute(ops, (i, reply) -> {}, replies -> finishReads(misses, replies, dropsBefore));
  }

  private void finishReads(List<Read> reads, List<Reply> replies, int[] dropsBefore) {
    List<Command> fills = new ArrayList<>();
    List<Runnable> installs = new ArrayList<>();
    for (int i = 0; i < replies.size(); i++) {
      Reply reply = replies.get(i);
      int key = reads.get(i).key();
      int loaded = database.read(key);
      if (reply.isFailed()) {
        l1.installWithoutRedis(key, loaded, dropsBefore[key]);
      } else if (!l1.takeValue(reads.get(i), reply, dropsBefore[key]) && reply.isLeased()) {
        fills.add(write(key, loaded, new Condition.HoldsLease(reply.lease()), null));
        installs.add(() -> l1.install(key, loaded, dropsBefore[key]));
      }
    }
    L1Effect effect =
        (i, reply) -> {
          if (reply.isDone()) {
            installs.get(i).run();
          }
        };
    if (!fills.isEmpty()) {
      afterWork(() -> execute(fills, effect, done -> {}));
    }
  }

  Command lease(int key, long margin) {
    return new Command.GetOrLease(
        Keys.cacheOf(key), Keys.textOf(key), world.nextId(), margin, false);
  }

  static Command write(int key, int version, Condition condition, Kind kind) {
    byte[] body = {(byte) version};
    return new Command.Put(Keys.cacheOf(key), Keys.textOf(key), body, 0, 0, condition, kind);
  }

  void put(int key) {
    if (!database.wouldRace(1 << key, true)) {
      Commit commit = database.commit(1 << key, this);
      commit.isPut = true;
      change(commit, List.of(write(key, commit.version, Condition.NONE, Kind.PUT)));
    }
  }

  /** Invalidates a key, along with further keys of its cache that nobody reads. */
  void invalidate(int key, int furtherKeys) {
    if (!database.wouldRace(1 << key, false)) {
      List<Command> ops = new ArrayList<>();
      for (int i = 0; i < furtherKeys; i++) {
        ops.add(Command.of(new Change(Kind.INVALIDATE, Keys.cacheOf(key), "bulk" + i)));
      }
      ops.add(Command.of(Keys.invalidation(key)));
      change(database.commit(1 << key, this), ops);
    }
  }

  void clear(String cache) {
    if (!database.wouldRace(Keys.named(cache, null), false)) {
      change(database.commit(Keys.named(cache, null), this), List.of(new Command.Clear(cache)));
    }
  }

  /** An atomic call whose function commits to the database. */
  void compute(int key) {
    execute(
        List.of(lease(key, Command.GetOrLease.ALWAYS)),
        (i, reply) -> {},
        reads -> {
          if (!reads.get(0).isLeased() || database.wouldRace(1 << key, true)) {
            return;
          }
          Commit commit = database.commit(1 << key, this);
          commit.isPut = true;
          Condition leased = new Condition.HoldsLease(reads.get(0).lease());
          send(
              commit,
              List.of(write(key, commit.version, leased, Kind.UPDATE)),
              replies -> {
                Reply reply = replies.get(0);
                if (reply.status() == Status.REFUSED) {
                  change(commit, List.of(Command.of(Keys.invalidation(key))));
                } else {
                  commit.hasUnknownOutcome = reply.isFailed();
                  end(commit, reply.isDone());
                }
              });
        });
  }

  void send(Commit commit, List<Command> ops, Consumer<List<Reply>> done) {
    scheduler.log(() -> commit + " changes " + Keys.describeAll(commit.keys));
    int[] dropsBefore = l1.drops.clone();
    ops.forEach(op -> database.traced(op, commit));
    L1Effect effect =
        (i, reply) -> {
          int keys = Keys.named(ops.get(i).cache(), ops.get(i).key());
          if (reply.isDone()
              || reply.status() == Status.LOCKED
              || reply.status() == Status.OVERTAKEN) {
            l1.drop(keys);
            if (ops.get(i) instanceof Command.Unlock) {
              l1.apply(List.of(ops.get(i).change()), false);
            }
            if (ops.get(i) instanceof Command.Put && reply.isDone()) {
              int key = Integer.numberOfTrailingZeros(keys);
              l1.install(key, commit.version, dropsBefore[key] + 1);
            }
          }
        };
    execute(ops, effect, done);
  }

  void change(Commit commit, List<Command> ops) {
    change(commit, ops, returned -> {});
  }

  void change(Commit commit, List<Command> ops, Consumer<Boolean> then) {
    Consumer<Boolean> end = returned -> end(commit, returned);
    send(commit, ops, replies -> recordFailed(commit, ops, replies, end.andThen(then)));
  }

  private void recordFailed(
      Commit commit, List<Command> ops, List<Reply> replies, Consumer<Boolean> end) {
    List<Change> changes = new ArrayList<>();
    StoreException cause = null;
    for (int i = 0; i < ops.size(); i++) {
      if (replies.get(i).isFailed()) {
        cause = replies.get(i).failure();
        Command op = ops.get(i);
        Change change = op instanceof Command.Put ? Keys.invalidation(Keys.of(op)) : op.change();
        changes.add(database.traced(change, commit));
      }
    }
    if (cause == null) {
      end.accept(true);
      return;
    }
    CompletableFuture<Void> recorded = tier.recordElsewhere(changes, cause);
    l1.drop(commit.keys);
    await(recorded, end);
  }

  void end(Commit commit, boolean returned) {
    scheduler.log(() -> commit + (returned ? " returns" : " throws"));
    commit.endedAt = scheduler.now();
    if (returned) {
      commit.returnedAt = scheduler.now();
      l1.learn(commit, commit.keys);
    } else {
      l1.drop(commit.keys);
    }
  }

  @Override
  public String toString() {
    return "node-" + id;
  }
}
