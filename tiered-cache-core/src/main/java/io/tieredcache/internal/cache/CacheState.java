package io.tieredcache.internal.cache;

import io.tieredcache.TieredCacheException;
import io.tieredcache.internal.runtime.Text;

/** A cache's name, and whether it is still open. Its text names the cache in messages. */
public final class CacheState {
  private final String name;
  private volatile boolean closed;

  public CacheState(String name) {
    this.name = name;
  }

  public String name() {
    return name;
  }

  public boolean isClosed() {
    return closed;
  }

  public void close() {
    closed = true;
  }

  public void checkOpen() {
    if (closed) {
      throw closedException();
    }
  }

  public IllegalStateException closedException() {
    return new IllegalStateException("The " + this + " is closed");
  }

  public TieredCacheException interruptedException() {
    return new TieredCacheException(
        "Interrupted while waiting for " + this, new InterruptedException());
  }

  @Override
  public String toString() {
    return "cache " + Text.quote(name);
  }
}
