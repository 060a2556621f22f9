package io.tieredcache.internal.sync.simulation;

import static io.tieredcache.internal.sync.simulation.FakeRedis.ABSENT;

import io.tieredcache.Health;
import io.tieredcache.StoreException;
import io.tieredcache.internal.l2.Command;
import io.tieredcache.internal.l2.Condition;
import io.tieredcache.internal.l2.L2.L1Effect;
import io.tieredcache.internal.l2.Place;
import io.tieredcache.internal.l2.Reply;
import io.tieredcache.internal.l2.Reply.Status;
import io.tieredcache.internal.runtime.Clock;
import io.tieredcache.internal.sync.LocalState;
import io.tieredcache.internal.sync.SharedL2;
import io.tieredcache.internal.sync.SyncSettings;
import io.tieredcache.internal.sync.simulation.Judge.Read;
import io.tieredcache.internal.sync.simulation.Shape.Channels;
import io.tieredcache.spi.Change;
import io.tieredcache.spi.Change.Kind;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** The real sync layer, under the least engine that follows the real one's rules. */
final class SimulatedNode implements LocalState {
  final Site site;
  final FakeJvm jvm;
  final Clock clock;
  final FakeStore store;
  final FakeChannel channel;
  final SharedL2 tier;
  final int[] l1 = new int[Keys.COUNT];

  /** By key, the latest version that this node wrote or was told of. */
  final int[] known = new int[Keys.COUNT];

  int openCalls;

  private final World world;
  private final Scheduler scheduler;
  private final Database database;

  private final int id;

  /** Counts each key's drops, so that a value which was fetched before one is not installed. */
  final int[] drops = new int[Keys.COUNT];

  /** By key, the locks less the unlocks that this node has applied. */
  private final int[] heardLocks = new int[Keys.COUNT];

  /** By key, the put whose value is being read while the old one still answers. */
  private final Change[] refilling = new Change[Keys.COUNT];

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
    tier = new SharedL2(store, this, clock, jvm, jvm, settings);
    Arrays.fill(l1, ABSENT);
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
    CompletableFuture<Void> work = new CompletableFuture<>();
    await(work, done -> next.run());
    jvm.after(scheduler.between(0, scheduler.oneIn(8) ? 1_000 : 5), () -> work.complete(null));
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
    int[] dropsBefore = drops.clone();
    for (int key = 0; key < Keys.COUNT; key++) {
      Read read = new Read(this, key, scheduler.now(), syncedAt, known[key]);
      if (l1[key] != ABSENT) {
        world.judge.onRead(read, l1[key], null);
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
        installWithoutRedis(key, loaded, dropsBefore[key]);
      } else if (!takeValue(reads.get(i), reply, dropsBefore[key]) && reply.isLeased()) {
        fills.add(write(key, loaded, new Condition.HoldsLease(reply.lease()), null));
        installs.add(() -> install(key, loaded, dropsBefore[key]));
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

  /** Judges and installs the value that a read found in Redis. Returns false if it found none. */
  boolean takeValue(Read read, Reply reply, int dropsBefore) {
    if (reply.isFailed() || reply.record().bytes().length == 0) {
      return false;
    }
    int version = reply.record().bytes()[0];
    world.judge.onRead(read, version, site.server(reply.record().writtenAt()));
    install(read.key(), version, dropsBefore);
    return true;
  }

  Command lease(int key, long margin) {
    return new Command.GetOrLease(
        Keys.cacheOf(key), Keys.textOf(key), world.nextId(), margin, false);
  }

  static Command write(int key, int version, Condition condition, Kind kind) {
    byte[] body = {(byte) version};
    return new Command.Put(Keys.cacheOf(key), Keys.textOf(key), body, 0, 0, condition, kind);
  }

  void install(int key, int version, int dropsBefore) {
    if (drops[key] == dropsBefore) {
      l1[key] = version;
      refilling[key] = null;
    }
  }

  /** If the owner of a lock dies after its commit, no change follows that would drop the value. */
  void installWithoutRedis(int key, int version, int dropsBefore) {
    if (heardLocks[key] <= 0) {
      install(key, version, dropsBefore);
    }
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
    int[] dropsBefore = drops.clone();
    ops.forEach(op -> database.traced(op, commit));
    L1Effect effect =
        (i, reply) -> {
          int keys = Keys.named(ops.get(i).cache(), ops.get(i).key());
          if (reply.isDone() || reply.status() == Status.LOCKED) {
            drop(keys);
            if (ops.get(i) instanceof Command.Unlock) {
              apply(List.of(ops.get(i).change()), false);
            }
            if (ops.get(i) instanceof Command.Put && reply.isDone()) {
              int key = Integer.numberOfTrailingZeros(keys);
              install(key, commit.version, dropsBefore[key] + 1);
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
    drop(commit.keys);
    await(recorded, end);
  }

  void end(Commit commit, boolean returned) {
    scheduler.log(() -> commit + (returned ? " returns" : " throws"));
    commit.endedAt = scheduler.now();
    if (returned) {
      commit.returnedAt = scheduler.now();
      learn(commit, commit.keys);
    } else {
      drop(commit.keys);
    }
  }

  private void learn(Commit commit, int keys) {
    for (int key = 0; key < Keys.COUNT; key++) {
      if (Keys.contains(keys, key)) {
        known[key] = Math.max(known[key], commit.version);
      }
    }
  }

  private void drop(int keys) {
    for (int key = 0; key < Keys.COUNT; key++) {
      if (Keys.contains(keys, key)) {
        l1[key] = ABSENT;
        drops[key]++;
        refilling[key] = null;
      }
    }
  }

  @Override
  public void apply(List<Change> changes, boolean announce) {
    for (Change change : changes) {
      int keys = Keys.named(change.cache(), change.key());
      drop(keys);
      if (change.kind() == Kind.LOCK || change.kind() == Kind.UNLOCK) {
        int key = Integer.numberOfTrailingZeros(keys);
        heardLocks[key] = Math.max(0, heardLocks[key] + (change.kind() == Kind.LOCK ? 1 : -1));
      }
      Commit commit = database.causeOf(change);
      if (commit != null && keys != 0) {
        scheduler.log(() -> this + " applies " + commit);
        learn(commit, keys);
      }
    }
  }

  @Override
  public void applyAndRefill(List<Change> changes, Place place) {
    for (Change change : changes) {
      int key = Integer.numberOfTrailingZeros(Keys.named(change.cache(), change.key()));
      if ((change.kind() != Kind.PUT && change.kind() != Kind.UPDATE) || l1[key] == ABSENT) {
        apply(List.of(change), true);
      } else {
        refilling[key] = change;
        int dropsBefore = ++drops[key];
        jvm.execute(() -> refill(key, change, dropsBefore));
      }
    }
  }

  private void refill(int key, Change put, int dropsBefore) {
    Read read = new Read(this, key, scheduler.now(), 0, known[key]);
    execute(
        List.of(new Command.Get(put.cache(), put.key())),
        (i, reply) -> {},
        replies -> {
          Reply reply = replies.get(0);
          if (drops[key] == dropsBefore && refilling[key] != null) {
            apply(List.of(put), true);
            takeValue(read, reply, drops[key]);
          }
        });
  }

  @Override
  public void dropReplaced() {
    apply(Stream.of(refilling).filter(Objects::nonNull).toList(), true);
  }

  @Override
  public void forget(boolean announce) {
    scheduler.log(() -> this + " empties its L1");
    drop(-1);
  }

  @Override
  public void forgetCache(String cache) {
    drop(Keys.named(cache, null));
  }

  @Override
  public List<Change> spellingsOf(Change outside) {
    return List.of(outside);
  }

  @Override
  public String toString() {
    return "node-" + id;
  }
}
