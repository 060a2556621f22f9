package io.tieredcache.internal.write;

import static java.util.Objects.requireNonNull;

import io.tieredcache.internal.bloom.BloomKeeper;
import io.tieredcache.internal.cache.EventDispatcher;
import io.tieredcache.internal.cache.LocalCache;
import io.tieredcache.internal.l1.RecentChanges;
import io.tieredcache.internal.l2.Place;
import io.tieredcache.internal.l2.Reply;
import io.tieredcache.internal.origin.FailingKeys;
import io.tieredcache.spi.Change;
import org.jspecify.annotations.Nullable;

/**
 * Applies changes to all that this node knows of one cache, whether it made them or another node
 * did. It runs on I/O threads, so it neither blocks nor calls a loader, codec or listener.
 */
public final class ChangeApplier<K, V> {
  private final LocalCache<K, V> cache;
  private final RecentChanges recentChanges;
  private final @Nullable BloomKeeper<K> bloom;
  private final FailingKeys failingKeys;
  private final EventDispatcher<K> events;
  private final Refiller refiller;

  public ChangeApplier(
      LocalCache<K, V> cache,
      RecentChanges recentChanges,
      @Nullable BloomKeeper<K> bloom,
      FailingKeys failingKeys,
      EventDispatcher<K> events,
      Refiller refiller) {
    this.refiller = refiller;
    this.cache = cache;
    this.recentChanges = recentChanges;
    this.bloom = bloom;
    this.failingKeys = failingKeys;
    this.events = events;
  }

  /** Applies what L2 has made of one of this node's writes. */
  void applyReply(Write<K, V> write, Reply reply) {
    if (reply.isDone()) {
      write.onStored(reply);
    }
    Change change = reply.logged();
    if (change != null) {
      applyOwn(write, change, reply.isDone() ? reply.moment().place() : null);
    } else if (write.command.loggedAs() == null
        && (reply.isDone() || reply.status() == Reply.Status.FULL)) {
      write.install(); // A load is no change, and L1 may hold it even if L2 has no room.
    }
  }

  /** Applies a write of this node's that only the bus has taken. */
  void applyUnstored(Write<K, V> write) {
    applyOwn(write, write.withoutValue(), null);
  }

  private void applyOwn(Write<K, V> write, Change change, @Nullable Place storedAt) {
    // Fences and the Bloom filter come first, so that they are right once L1 shows the change.
    recentChanges.note(change);
    informGuards(change);
    K key = write.key == null ? null : write.key.instance();
    if (key == null) {
      cache.l1.dropAll();
    } else if (storedAt == null || !install(write, key, storedAt)) {
      cache.l1.drop(key);
    }
    cache.stats.countChange(change);
    events.changed(change, key, false);
  }

  private boolean install(Write<K, V> write, K key, Place storedAt) {
    Refiller.passOnHits(cache.l1.findValue(key), write.entry());
    return write.install(storedAt);
  }

  /** Applies a change that this node has heard of. The manager has noted it for the fences. */
  public void applyRemote(Change change, boolean announce) {
    cache.trace.heard(change);
    informGuards(change);
    String text = change.key();
    K key = text == null ? null : cache.keys.findHeld(text);
    if (text == null) {
      cache.l1.dropAll();
    } else if (key != null) {
      cache.l1.drop(key);
    }
    if (announce) {
      events.changed(change, key, true);
    }
  }

  /** Applies another node's put of a key. A listener must see this put, and all earlier ones. */
  public void applyRemotePut(Change put, Place place) {
    String text = requireNonNull(put.key());
    boolean isHeard = events.hasListeners();
    if (isHeard) {
      refiller.dropAll();
    }
    K key = isHeard ? null : cache.keys.findHeld(text);
    if (key == null) {
      applyRemote(put, true);
    } else {
      cache.trace.heard(put);
      informGuards(put);
      refiller.refill(cache, cache.keys.ofHeld(key, text), place);
    }
  }

  /** Forgets everything, because unknown keys may have changed. */
  public void applyMissedChanges(boolean announce) {
    cache.trace.log(null, "L1 is emptied, since this node may have missed changes");
    if (bloom != null) {
      bloom.onMissedChanges();
    }
    cache.l1.dropAll();
    if (announce) {
      events.missedChanges();
    }
  }

  private void informGuards(Change change) {
    if (bloom != null) {
      bloom.onChange(change);
    }
    if (change.key() == null) {
      failingKeys.forgetAll();
    } else if (change.kind() != Change.Kind.EXPIRE) {
      failingKeys.forget(change.key());
    }
  }
}
