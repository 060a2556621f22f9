package io.tieredcache.spi;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A durable, replayable stream of {@link Event}s that all nodes of a namespace share. It may lose,
 * repeat or delay events: the log in Redis repairs that.
 */
public interface Bus {

  /**
   * Opens a channel without waiting for a server. Nothing is delivered before the first {@link
   * Channel#replay}.
   */
  Channel open(String namespace, Subscriber subscriber);

  /** One node's link to the bus. Only {@link #close} may block. */
  interface Channel extends AutoCloseable {

    /**
     * Sends an event to every node, this one included. The future completes when the event is
     * durable, and fails within a few seconds otherwise. Events with term 0 keep their order.
     */
    CompletableFuture<Void> publish(Event event);

    /**
     * Starts delivery, or starts it over: calls {@link Subscriber#onRestart}, then delivers from
     * the given place on, for good.
     *
     * @param from where to start; a partition that it lacks is read from its beginning
     * @param lookBack if {@code from} is null, start with the events of this recent period
     * @return completes once all that was durable before the call has been delivered. Fails when
     *     the server has not answered for a few seconds; the caller then tries again.
     */
    CompletableFuture<Replay> replay(@Nullable Cursor from, Duration lookBack);

    /**
     * Completes once all that was durable before the call has been delivered, and fails when the
     * server has not answered for a few seconds or delivery has not started.
     */
    CompletableFuture<Void> catchUp();

    /** Sends what is queued, for a few seconds at most, and ends all threads and connections. */
    @Override
    void close();
  }

  /** Called on one thread, which the subscriber may hold briefly to slow delivery down. */
  interface Subscriber {

    /** What follows starts at the place given to {@link Channel#replay}. */
    void onRestart();

    /**
     * Takes this namespace's next events. The list is empty if only the place has changed, and for
     * the first call after a restart.
     *
     * @param next the place after these events and all earlier ones
     */
    void onEvents(List<Delivery> events, Cursor next);

    /** A record could not be read and was skipped. */
    void onMalformed();

    /** Events may have been missed: the stream was recreated, or trimmed ahead of this reader. */
    void onBreak();
  }

  /** An event, and where the stream holds it. */
  record Delivery(Event event, int partition, long offset) {}

  /**
   * A place in a stream.
   *
   * @param stream identifies the stream, without white space; it changes if that is recreated
   * @param offsets the next offset to read, by partition
   */
  record Cursor(String stream, List<Long> offsets) {}

  /** How much of what a replay asked for was still there. */
  enum Replay {
    /** All of it. */
    COMPLETE,
    /** The cursor is of another stream; this one was read from its beginning. */
    OTHER_STREAM,
    /** The stream no longer holds the cursor's place; what remains was read. */
    TRIMMED
  }
}
