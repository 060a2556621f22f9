package io.tieredcache.internal.sync.simulation;

import static io.tieredcache.internal.sync.simulation.FakeRedis.ABSENT;

import io.tieredcache.internal.l2.Command;
import io.tieredcache.internal.l2.Place;
import io.tieredcache.internal.l2.Reply;
import io.tieredcache.internal.sync.LocalState;
import io.tieredcache.internal.sync.simulation.Judge.Read;
import io.tieredcache.spi.Change;
import io.tieredcache.spi.Change.Kind;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;

/** What one node holds and knows of each key, by the rules of the real L1. */
final class SimulatedL1 implements LocalState {
  final int[] versions = new int[Keys.COUNT];

  /** By key, the latest version that this node wrote or was told of. */
  final int[] known = new int[Keys.COUNT];

  /** Counts each key's drops, so that a value which was fetched before one is not installed. */
  final int[] drops = new int[Keys.COUNT];

  /** By key, the locks less the unlocks that this node has applied. */
  private final int[] heardLocks = new int[Keys.COUNT];

  /** By key, the put whose value is being read while the old one still answers. */
  private final Change[] refilling = new Change[Keys.COUNT];

  private final World world;
  private final SimulatedNode node;

  SimulatedL1(World world, SimulatedNode node) {
    this.world = world;
    this.node = node;
    Arrays.fill(versions, ABSENT);
  }

  /** Judges and installs the value that a read found in Redis. Returns false if it found none. */
  boolean takeValue(Read read, Reply reply, int dropsBefore) {
    if (reply.isFailed() || reply.record().bytes().length == 0) {
      return false;
    }
    int version = reply.record().bytes()[0];
    world.judge.onRead(read, version, node.site.server(reply.record().writtenAt()));
    install(read.key(), version, dropsBefore);
    return true;
  }

  void install(int key, int version, int dropsBefore) {
    if (drops[key] == dropsBefore) {
      versions[key] = version;
      refilling[key] = null;
    }
  }

  /** If the owner of a lock dies after its commit, no change follows that would drop the value. */
  void installWithoutRedis(int key, int version, int dropsBefore) {
    if (heardLocks[key] <= 0) {
      install(key, version, dropsBefore);
    }
  }

  void learn(Commit commit, int keys) {
    for (int key = 0; key < Keys.COUNT; key++) {
      if (Keys.contains(keys, key)) {
        known[key] = Math.max(known[key], commit.version);
      }
    }
  }

  void drop(int keys) {
    for (int key = 0; key < Keys.COUNT; key++) {
      if (Keys.contains(keys, key)) {
        versions[key] = ABSENT;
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
      Commit commit = world.database.causeOf(change);
      if (commit != null && keys != 0) {
        world.scheduler.log(() -> node + " applies " + commit);
        learn(commit, keys);
      }
    }
  }

  @Override
  public void applyAndRefill(List<Change> changes, Place place) {
    for (Change change : changes) {
      int key = Integer.numberOfTrailingZeros(Keys.named(change.cache(), change.key()));
      if ((change.kind() != Kind.PUT && change.kind() != Kind.UPDATE) || versions[key] == ABSENT) {
        apply(List.of(change), true);
      } else {
        refilling[key] = change;
        int dropsBefore = ++drops[key];
        node.jvm.execute(() -> refill(key, change, dropsBefore));
      }
    }
  }

  private void refill(int key, Change put, int dropsBefore) {
    Read read = new Read(node, key, world.scheduler.now(), 0, known[key]);
    node.execute(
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
    world.scheduler.log(() -> node + " empties its L1");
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
}
