package io.tieredcache.spi;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A durable, replayable stream of {@link Event}s that all nodes of a namespace share. The Kafka
 * module has an implementation; write your own only for another broker.
 *
 * <p>A bus may repeat or delay events, and may lose those that it has not confirmed: the change log
 * in Redis repairs that. An event that it has confirmed must be found by a later replay, unless the
 * replay says that it was incomplete.
 */
public interface Bus {

  /**
   * Opens a channel without waiting for a server. Each manager calls this once, on the thread that
   * builds it, and an exception fails that build. Nothing is delivered before the first {@link
   * Channel#replay}.
   */
  Channel open(String namespace, Subscriber subscriber);

  /**
   * Checks how the broker is set up for a namespace, and changes nothing. It may block. A broker
   * that does not answer is a finding, not an exception.
   */
  default List<Finding> check(String namespace) {
    return List.of();
  }

  /**
   * One node's link to the bus. Its methods are called concurrently, also on the threads that read
   * Redis's replies. So only {@link #close} may block, and a failure goes into the returned future
   * instead of being thrown. The futures may complete on any thread.
   */
  interface Channel extends AutoCloseable {

    /**
     * Sends an event to every node, this one included. Events with term 0 must keep their order.
     *
     * @return completes when the event is durable, and otherwise fails within a few seconds. The
     *     node then sends the event again later.
     */
    CompletableFuture<Void> publish(Event event);

    /**
     * Starts delivery, or starts it over: calls {@link Subscriber#onRestart}, and then delivers
     * from the given place on, until the next replay. A node calls this at its start, after a
     * failover of Redis, and after {@link Subscriber#onBreak}.
     *
     * @param from where to start; a partition that it lacks is read from its beginning
     * @param lookBack if {@code from} is null, start with the events of this recent period
     * @return completes once all that was durable before the call has been delivered. Fails when
     *     the server has not answered for a few seconds; the node then tries again.
     */
    CompletableFuture<Replay> replay(@Nullable Cursor from, Duration lookBack);

    /**
     * Waits for delivery without moving it. A node calls this every few seconds to check the bus,
     * and more often while Redis does not answer.
     *
     * @return completes once all that was durable before the call has been delivered. Fails when
     *     the server has not answered for a few seconds, or delivery has not started.
     */
    CompletableFuture<Void> catchUp();

    /**
     * Sends what is queued, for a few seconds at most, and ends all threads and connections. It
     * runs on the thread that closes the manager. Futures that are still open must then fail.
     */
    @Override
    void close();
  }

  /**
   * The node's side of a channel. All its methods must be called on one thread of the channel's
   * own, which the node may hold for some seconds to slow a large replay down. If one throws, the
   * channel should deliver the same events again.
   */
  interface Subscriber {

    /** Says that what follows starts at the place given to {@link Channel#replay}. */
    void onRestart();

    /**
     * Takes this namespace's next events. The list is empty if only the place has changed, and for
     * the first call after a restart.
     *
     * @param next the place after these events and all earlier ones
     */
    void onEvents(List<Delivery> events, Cursor next);

    /**
     * Returns whether the node needs the next events at once. It does not while Redis tells it of
     * the same changes. A channel may then pause between deliveries, for a tenth of a second at
     * most, to fetch more in one request. It must not pause while a replay or a catch-up is
     * waiting.
     */
    default boolean isUrgent() {
      return true;
    }

    /** Says that a record could not be read and was skipped. */
    void onMalformed();

    /**
     * Says that the stream was recreated, or trimmed ahead of this reader, so events may be lost.
     */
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
