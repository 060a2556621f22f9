package io.tieredcache.internal.l2;

import static java.util.Objects.requireNonNull;

import io.tieredcache.internal.l2.InProcessL2.Stored;
import io.tieredcache.spi.Change;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Reads the L2 of a manager without Redis, whose one node has made all changes. */
public record InProcessReader(InProcessL2 l2) implements L2Reader {
  public static final long NODE_ID = 1;

  @Override
  public int shards() {
    return 1;
  }

  @Override
  public int shardOf(String key) {
    return 0;
  }

  @Override
  public Found find(String cache, String key) {
    Name name = new Name(cache, key);
    synchronized (l2) {
      long now = l2.clock.now();
      long lockedUntil =
          Stream.of(name, new Name(cache, null))
              .flatMap(locked -> l2.locks.getOrDefault(locked, Map.of()).values().stream())
              .reduce(0L, Math::max);
      Stored stored = l2.records.policy().getIfPresentQuietly(name);
      return stored == null || l2.isDead(name, stored, now)
          ? new Found(null, false, now, 0, lockedUntil)
          : new Found(stored.record(), false, now, stored.keepUntil(), lockedUntil);
    }
  }

  @Override
  public LogRange logRange(int shard) {
    synchronized (l2) {
      return new LogRange(1, 1, Math.max(1, l2.latest - l2.log.length + 1), l2.latest, 0);
    }
  }

  @Override
  public List<Logged> log(int shard, long first, long last) {
    List<Logged> found = new ArrayList<>();
    synchronized (l2) {
      for (long number = Math.max(first, logRange(shard).oldest()); number <= last; number++) {
        Change change = requireNonNull(l2.log[(int) (number % l2.log.length)]);
        found.add(new Logged(number, NODE_ID, List.of(change), false));
      }
    }
    return found;
  }

  @Override
  public List<Registration> registrations() {
    return List.of();
  }

  @Override
  public boolean scan(long limit, Consumer<Sized> consumer) {
    long now = l2.clock.now();
    Iterator<Map.Entry<Name, Stored>> records = l2.records.asMap().entrySet().iterator();
    for (long seen = 0; seen < limit && records.hasNext(); seen++) {
      Map.Entry<Name, Stored> next = records.next();
      Name name = next.getKey();
      Stored stored = next.getValue();
      boolean isDead;
      synchronized (l2) {
        isDead = l2.isDead(name, stored, now);
      }
      long bytes = InProcessL2.weigh(name, stored);
      consumer.accept(Sized.of(name.cache(), bytes, isDead ? null : stored.record(), now));
    }
    return !records.hasNext();
  }

  @Override
  public ServerMemory serverMemory() {
    return new ServerMemory(0, 0);
  }

  @Override
  public void close() {}
}
