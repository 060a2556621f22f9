package io.tieredcache.internal.inspect;

import io.tieredcache.StoreException;
import io.tieredcache.adapter.NamespaceAccess.Outcome;
import io.tieredcache.internal.l2.Command;
import io.tieredcache.internal.l2.PendingCommand;
import io.tieredcache.internal.l2.Place;
import io.tieredcache.internal.l2.Reply;
import io.tieredcache.internal.l2.ShardState.LogEntry;
import io.tieredcache.internal.l2.Store;
import io.tieredcache.internal.runtime.Futures;
import io.tieredcache.internal.runtime.Text;
import io.tieredcache.internal.runtime.Tokens;
import io.tieredcache.spi.Bus;
import io.tieredcache.spi.Change;
import io.tieredcache.spi.Event;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.jspecify.annotations.Nullable;

/**
 * Invalidates as a node does, for a program that has no L1 and follows no log: Redis numbers the
 * changes, and the bus gets them with those numbers, or without if Redis did not take them.
 */
public final class Evictor implements Store.Observer {
  private static final Place NOWHERE = new Place(0, 0);

  private final String namespace;
  private final Store store;
  private final @Nullable Bus bus;
  private final Queue<Event> unpublished = new ConcurrentLinkedQueue<>();

  public Evictor(String namespace, Store store, @Nullable Bus bus) {
    this.namespace = namespace;
    this.store = store;
    this.bus = bus;
  }

  public Outcome invalidate(List<Change> changes) {
    List<Invalidation> sent = new ArrayList<>();
    for (int shard = 0; shard < store.shards(); shard++) {
      int index = shard;
      List<Invalidation> ofShard =
          changes.stream()
              .filter(change -> change.key() == null || store.shardOf(change.key()) == index)
              .map(change -> new Invalidation(change, new CompletableFuture<>()))
              .toList();
      if (!ofShard.isEmpty()) {
        store.submit(shard, ofShard);
        sent.addAll(ofShard);
      }
    }
    String redisFailure = null;
    for (Invalidation invalidation : sent) {
      StoreException failure = invalidation.reply.join().failure();
      if (failure != null) {
        redisFailure = failure.getMessage();
        List<Change> one = List.of(invalidation.change);
        unpublished.add(new Event(0, 0, Tokens.next(), System.currentTimeMillis(), one));
      }
    }
    List<Event> events = List.copyOf(unpublished);
    unpublished.clear();
    String busFailure = bus == null ? null : publish(bus, events);
    return new Outcome(
        redisFailure == null, bus != null && busFailure == null, redisFailure, busFailure);
  }

  /** Returns why the bus has not confirmed all events, or null if it has. */
  private @Nullable String publish(Bus target, List<Event> events) {
    try (Bus.Channel channel = target.open(namespace, new IdleSubscriber())) {
      Futures.all(events.stream().map(channel::publish).toList()).join();
      return null;
    } catch (CompletionException e) {
      return Text.reasonOf(Futures.unwrap(e));
    }
  }

  @Override
  public void committed(
      int shard, long term, long number, List<Change> changes, boolean othersWereTold) {
    unpublished.add(new Event(shard, term, number, System.currentTimeMillis(), changes));
  }

  @Override
  public boolean hearsMessages() {
    return false;
  }

  @Override
  public long trustedTerm(int shard) {
    return 0;
  }

  @Override
  public Place place(int shard) {
    return NOWHERE;
  }

  @Override
  public Place newestKnown(int shard) {
    return NOWHERE;
  }

  @Override
  public void published(int shard, long term, long number, LogEntry entry) {}

  @Override
  public void resharded() {}

  @Override
  public void failed(int shard, StoreException failure) {}

  private record Invalidation(Change change, CompletableFuture<Reply> reply)
      implements PendingCommand {
    @Override
    public Command command() {
      return Command.of(change);
    }

    @Override
    public void applyToL1(Reply answer) {}

    @Override
    public void complete(Reply answer) {
      reply.complete(answer);
    }
  }

  /** A channel delivers nothing before its first replay, which never comes. */
  private static final class IdleSubscriber implements Bus.Subscriber {
    @Override
    public void onRestart() {}

    @Override
    public void onEvents(List<Bus.Delivery> events, Bus.Cursor next) {}

    @Override
    public void onMalformed() {}

    @Override
    public void onBreak() {}
  }
}
