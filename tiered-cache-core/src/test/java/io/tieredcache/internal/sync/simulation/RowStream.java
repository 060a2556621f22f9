package io.tieredcache.internal.sync.simulation;

import io.tieredcache.internal.l2.Command;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The database's log of row changes, as one site follows it. One node invalidates what the log
 * reports, and saves its offset a while later. If that stands still for as long as a lease lasts,
 * another node goes on from there, though the first may only have paused.
 */
final class RowStream {
  private static final int SAVE_MILLIS = 1_000;

  private final World world;
  private final Site site;
  private final List<Commit> entries = new ArrayList<>();
  private @Nullable SimulatedNode worker;
  private int saved;

  RowStream(World world, Site site) {
    this.world = world;
    this.site = site;
  }

  void append(Commit commit) {
    entries.add(commit);
    int end = entries.size();
    if (worker != null) {
      start(worker, saved, end);
    }
    takeOverUnlessSaved(end, worker == null ? 0 : Command.LEASE_MILLIS);
  }

  boolean isDrained() {
    return saved == entries.size();
  }

  private void takeOverUnlessSaved(int end, long millis) {
    world.scheduler.after(
        millis,
        () -> {
          if (saved < end) {
            SimulatedNode next =
                world.scheduler.anyOf(world.nodes.stream().filter(n -> n.site == site).toList());
            world.scheduler.log(() -> next + " follows the rows from offset " + saved);
            worker = next;
            start(next, saved, end);
            takeOverUnlessSaved(end, Command.LEASE_MILLIS);
          }
        });
  }

  private void start(SimulatedNode node, int from, int end) {
    node.jvm.execute(() -> apply(node, from, end));
  }

  /** The offset moves only once Redis or the bus has recorded each invalidation. */
  private void apply(SimulatedNode node, int offset, int end) {
    if (offset == end) {
      node.jvm.after(world.scheduler.between(0, SAVE_MILLIS), () -> saved = Math.max(saved, end));
      return;
    }
    Commit commit = entries.get(offset);
    node.change(
        commit,
        List.of(Command.of(Keys.invalidation(Integer.numberOfTrailingZeros(commit.keys)))),
        recorded -> {
          if (recorded) {
            apply(node, offset + 1, end);
          }
        });
  }
}
