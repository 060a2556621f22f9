package io.tieredcache.benchmarks.chaos;

import static io.tieredcache.benchmarks.chaos.Entry.ALL;

import io.tieredcache.benchmarks.chaos.Entry.Kind;
import io.tieredcache.testkit.RedisServer;
import java.util.List;

/** One Redis server, whose other clients at times take most of its memory. */
final class EvictingDeployment implements Deployment {
  private final RedisServer server = RedisServer.start();
  private final long bytesWhenEmpty = usedBytes();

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
        new Fault("evict the least used keys", incident -> squeeze(incident, "volatile-lru")),
        new Fault("evict any key", incident -> squeeze(incident, "allkeys-random")),
        new Fault("fill Redis", incident -> squeeze(incident, "noeviction")));
  }

  private void squeeze(Incident incident, String policy) {
    long limit = (bytesWhenEmpty + usedBytes()) / 2;
    incident.during(
        Kind.REDIS_LOST_DATA,
        ALL,
        () -> server.command("CONFIG", "SET", "maxmemory-policy", policy),
        () -> server.command("CONFIG", "SET", "maxmemory", Long.toString(limit)),
        incident::hold,
        () -> server.command("CONFIG", "SET", "maxmemory", "0"));
  }

  private long usedBytes() {
    return Long.parseLong(server.info("used_memory"));
  }

  @Override
  public void close() {
    server.close();
  }
}
