package io.tieredcache.benchmarks.chaos;

import io.tieredcache.benchmarks.chaos.Entry.Kind;
import io.tieredcache.testkit.RedisServer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.util.List;

/** One Redis server. */
final class SingleDeployment implements Deployment {
  private final RedisServer server = RedisServer.start();
  private final List<Integer> slots;

  /** Starts a server for the nodes in these slots. */
  SingleDeployment(List<Integer> slots) {
    this.slots = slots;
  }

  @Override
  public List<RedisServer> seeds(int slot) {
    return servers();
  }

  @Override
  public List<RedisServer> servers() {
    return List.of(server);
  }

  @Override
  public List<RedisServer> primaries() {
    return servers();
  }

  @Override
  public List<Fault> faults() {
    return List.of(
        new Fault("restart Redis from an old snapshot", this::restartFromSnapshot),
        new Fault("restart Redis empty", this::restartEmpty));
  }

  private void restartFromSnapshot(Incident incident) {
    incident.during(
        Kind.TAIL_AT_RISK,
        slots,
        () -> server.command("SAVE"),
        incident::hold,
        () -> restart(incident));
    try {
      Files.delete(server.directory().resolve("dump.rdb"));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void restartEmpty(Incident incident) {
    incident.during(Kind.REDIS_LOST_DATA, slots, () -> restart(incident));
  }

  private void restart(Incident incident) {
    incident.during(
        Kind.REDIS_GONE,
        slots,
        server::kill,
        () -> incident.pause(incident.random().nextInt(2_500)),
        server::restart);
  }

  @Override
  public void close() {
    server.close();
  }
}
