package io.tieredcache.internal.sync.simulation;

import io.tieredcache.internal.sync.simulation.Commit.Notice;
import io.tieredcache.spi.Change;
import io.tieredcache.spi.Event;
import java.util.ArrayList;
import java.util.List;

/** The broker's side of the bus. */
final class FakeTopic {
  static final int PARTITIONS = 2;

  /** An event, and the commits that it tells of. */
  record Stored(Event event, long at, List<Notice> notices) {}

  /** Holds the trimmed events too, for the judge. */
  final List<List<Stored>> partitions = List.of(new ArrayList<>(), new ArrayList<>());

  /** The first offset of each partition that retention has left. */
  final long[] starts = new long[PARTITIONS];

  final List<Notice> notices = new ArrayList<>();
  final List<FakeChannel> readers = new ArrayList<>();
  String stream = "topic";

  private final World world;

  FakeTopic(World world) {
    this.world = world;
  }

  long end(int partition) {
    return partitions.get(partition).size();
  }

  void append(int partition, Event event) {
    long now = world.scheduler.now();
    List<Notice> told = new ArrayList<>(1);
    for (Change change : event.changes()) {
      Commit commit = world.database.causeOf(change);
      if (commit != null) {
        told.add(new Notice(commit, Keys.named(change.cache(), change.key()), now));
      }
    }
    world.scheduler.log(
        () ->
            "the bus takes %x/%d of shard %d at %d:%d, %s"
                .formatted(
                    event.term(),
                    event.term() == 0 ? 0 : event.number(),
                    event.shard(),
                    partition,
                    end(partition),
                    event.changes()));
    notices.addAll(told);
    partitions.get(partition).add(new Stored(event, now, told));
    readers.forEach(FakeChannel::wake);
  }

  boolean tellsOf(Commit commit) {
    return notices.stream().anyMatch(told -> told.commit() == commit && told.keys() == commit.keys);
  }

  void trim() {
    for (int partition = 0; partition < PARTITIONS; partition++) {
      starts[partition] = end(partition);
    }
  }

  void recreate() {
    world.database.commits.forEach(commit -> commit.wasDeleted = true);
    notices.clear();
    partitions.forEach(List::clear);
    trim();
    stream = "topic" + world.nextId();
    readers.forEach(FakeChannel::wake);
  }
}
