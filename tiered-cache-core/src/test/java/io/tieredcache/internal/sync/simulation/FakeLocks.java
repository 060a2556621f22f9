package io.tieredcache.internal.sync.simulation;

import io.tieredcache.internal.l2.Command;
import java.util.ArrayList;
import java.util.List;

/** The locks that one server holds, by the rules of the Lua scripts. */
final class FakeLocks {
  private record Lock(int key, long owner, long until) {}

  private final List<Lock> locks = new ArrayList<>();

  void copyTo(FakeLocks replica) {
    replica.locks.addAll(locks);
  }

  boolean isEmpty() {
    return locks.isEmpty();
  }

  void clear() {
    locks.clear();
  }

  /** Takes or gives up a lock, if the command says so. */
  void apply(Command command, long now) {
    if (command instanceof Command.Lock lock) {
      release(Keys.of(lock), lock.owner(), now);
      locks.add(new Lock(Keys.of(lock), lock.owner(), now + lock.holdMillis()));
    } else if (command instanceof Command.Unlock unlock) {
      release(Keys.of(unlock), unlock.owner(), now);
    }
  }

  private void release(int key, long owner, long now) {
    locks.removeIf(lock -> lock.key == key && (lock.owner == owner || lock.until <= now));
  }

  /** Returns whether the key has a lock, which may have run out unnoticed. */
  boolean exists(int key) {
    return locks.stream().anyMatch(lock -> lock.key == key);
  }

  boolean isHeldBy(int key, long owner, long now) {
    return locks.stream().anyMatch(l -> l.key == key && l.owner == owner && l.until > now);
  }

  /** Removes the key's locks if all have run out, and tells whether it did. */
  boolean expire(int key, long now) {
    return locks.stream().noneMatch(lock -> lock.key == key && lock.until > now)
        && locks.removeIf(lock -> lock.key == key);
  }
}
