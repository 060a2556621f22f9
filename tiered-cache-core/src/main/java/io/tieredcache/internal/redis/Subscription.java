package io.tieredcache.internal.redis;

import io.tieredcache.internal.redis.transport.RedisErrors;
import io.tieredcache.internal.redis.transport.RedisSocket;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Keeps one socket subscribed to a shard's channel. Messages only make changes known sooner, so
 * nothing fails without them.
 */
final class Subscription {
  private final RedisSocket socket;
  private final Channel channel;
  private final Consumer<byte[]> listener;
  private final AtomicBoolean asking = new AtomicBoolean();

  /** A shard's channel. Its flags tell what the latest subscription has found. */
  static final class Channel {
    final String name;

    /** A cluster would send an ordinary message to all its servers. */
    final boolean isSharded;

    volatile boolean isHeard;

    /** Whether the server lacks channels, or denies this one. Scripts then publish nothing. */
    volatile boolean isRefused;

    /** Whether a proxy has accepted RESP3 without speaking it. It is never asked again. */
    private volatile boolean isUnsafe;

    Channel(String name, boolean isSharded) {
      this.name = name;
      this.isSharded = isSharded;
    }

    /** Returns the command with which scripts publish, or "" if they do not. */
    String publishCommand() {
      return isRefused ? "" : isSharded ? "SPUBLISH" : "PUBLISH";
    }
  }

  Subscription(RedisSocket socket, Channel channel, Consumer<byte[]> listener) {
    this.socket = socket;
    this.channel = channel;
    this.listener = listener;
  }

  /** Subscribes anew, since the socket may lead to another server now. */
  void start() {
    if (!channel.isUnsafe && asking.compareAndSet(false, true)) {
      socket
          .subscribe(channel.name, channel.isSharded, listener)
          .whenComplete((done, failure) -> answered(failure));
    }
  }

  /** Tries again if the subscription was lost or could not be had yet, as while a slot moves. */
  void renewIfLost() {
    channel.isHeard = socket.isSubscribed(channel.name);
    if (!channel.isHeard && !channel.isRefused) {
      start();
    }
  }

  private void answered(@Nullable Throwable failure) {
    channel.isHeard = failure == null && socket.isSubscribed(channel.name);
    channel.isUnsafe = failure == null && !channel.isHeard;
    channel.isRefused = channel.isUnsafe || (failure != null && !RedisErrors.isPassing(failure));
    asking.set(false);
    if (channel.isUnsafe) {
      socket.close(); // Its messages would look like replies.
    }
  }
}
