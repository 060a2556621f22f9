package io.tieredcache.internal.sync;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import com.google.common.base.Throwables;
import com.google.common.collect.Lists;
import io.tieredcache.Health;
import io.tieredcache.ManagerStats;
import io.tieredcache.StoreException;
import io.tieredcache.internal.l2.Command;
import io.tieredcache.internal.l2.Condition;
import io.tieredcache.internal.l2.PendingCommand;
import io.tieredcache.internal.l2.Place;
import io.tieredcache.internal.l2.RefusedException;
import io.tieredcache.internal.l2.Reply;
import io.tieredcache.internal.l2.Reply.Status;
import io.tieredcache.internal.l2.SharedTier;
import io.tieredcache.internal.l2.Store;
import io.tieredcache.internal.runtime.Alarm;
import io.tieredcache.internal.runtime.Clock;
import io.tieredcache.internal.runtime.Futures;
import io.tieredcache.internal.runtime.Tokens;
import io.tieredcache.spi.Bus;
import io.tieredcache.spi.Change;
import io.tieredcache.spi.Event;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A store that other nodes change too. It lets through only what this node may rely on. */
public final class FollowedTier implements SharedTier, Store.Observer {
  /** Bounds the start where a client's own timeouts, or a long replay, do not. */
  private static final long START_MILLIS = 15_000;

  /** Bounds each of the two waits of a closing node: for the bus, and for its last round. */
  private static final long CLOSE_MILLIS = 2_000;

  /** After this long without a poll's answer, the bus is asked to vouch for L1. */
  private static final long SILENCE_MILLIS = 1_000;

  /** How often an operation is sent again because it found its shard in another term. */
  private static final int MAX_RESENDS = 3;

  private final Store store;
  private final Replica replica;
  private final Clock clock;
  private final Executor background;
  private final Waiter waiter;
  private final SyncSettings settings;
  private final SyncCounters counters = new SyncCounters();
  private final Shards shards;
  private final @Nullable BusLink bus;
  private final Alarm memory;

  /** Completes when each shard is usable or known to be down. */
  private final CompletableFuture<Void> settled = new CompletableFuture<>();

  private volatile boolean started;

  public FollowedTier(
      Store store,
      Replica replica,
      Clock clock,
      Executor background,
      Waiter waiter,
      SyncSettings settings) {
    this.store = store;
    this.replica = replica;
    this.clock = clock;
    this.background = background;
    this.waiter = waiter;
    this.settings = settings;
    shards = new Shards(store, this::follow);
    memory = new Alarm(Health.Part.REDIS_MEMORY, "The memory of Redis for " + settings.subject());
    Bus chosen = settings.bus();
    BusReader reader = new BusReader(shards, replica, waiter, counters, settings);
    bus = chosen == null ? null : new BusLink(chosen, shards, reader, clock, counters, settings);
  }

  private FollowedShard follow(int index) {
    String part = store.shards() > 1 ? "Redis shard " + index : "Redis";
    Circuit circuit = new Circuit(part + " of " + settings.subject());
    Follower follower = new Follower(circuit, replica, clock, counters, settings);
    Repeater repeater = new Repeater(clock, settings);
    Poller poller =
        new Poller(index, store, circuit, follower, repeater, clock, background, new RoundHost());
    Admission admission = new Admission(index, store, circuit, follower, poller);
    return new FollowedShard(index, circuit, follower, poller, admission);
  }

  private final class RoundHost implements Poller.Host {
    @Override
    public boolean isHeld(Event event) {
      return shards.isHeld(event);
    }

    /** The new term may lack this node's changes, and a replay finds only the confirmed ones. */
    @Override
    public void beforeNewTerm(int index) {
      for (Event event : bus == null ? List.<Event>of() : bus.publisher.unconfirmed()) {
        List<Change> changes = shards.changesByShard(event).get(index);
        Backlog.Source source = Backlog.Source.local(event.number());
        shards.get(index).follower().addToBacklog(source, event, changes);
      }
    }

    @Override
    public void afterRound() {
      proceed();
    }
  }

  @Override
  public void start() {
    store
        .start(this)
        .whenComplete(
            (connected, failure) -> {
              if (failure != null) {
                shards.all().forEach(shard -> shard.circuit().open(failure));
              }
            })
        .thenCompose(
            connected -> Futures.all(Lists.transform(shards.all(), s -> s.poller().requestRound())))
        .whenComplete(
            (ignored, failure) -> {
              started = true;
              proceed();
            });
    waiter.await(settled, START_MILLIS);
    started = true;
    for (FollowedShard shard : shards.all()) {
      if (shard.follower().state() == null && !shard.circuit().isDegraded()) {
        shard.circuit().open(new StoreException("still connecting", null));
      }
      checkRefusal(shard.circuit().outage());
    }
  }

  /** Does at once what would otherwise wait for the next tick. */
  private void proceed() {
    if (!started) {
      return;
    }
    if (bus != null) {
      bus.replayIfNeeded();
    }
    if (!settled.isDone()
        && shards.all().stream()
            .allMatch(s -> s.circuit().isOpen() || !s.follower().isHeldBack())) {
      settled.complete(null);
    }
  }

  private void checkRefusal(@Nullable StoreException outage) {
    if (outage != null && Throwables.getRootCause(outage) instanceof RefusedException refusal) {
      throw new StoreException(
          "Redis refused " + settings.subject() + ": " + refusal.getMessage(), outage);
    }
  }

  @Override
  public int shards() {
    return shards.all().size();
  }

  @Override
  public void resharded() {
    shards.split();
  }

  @Override
  public CompletableFuture<List<Reply>> execute(List<? extends Command> commands, L1Effect effect) {
    if (commands.isEmpty()) {
      return completedFuture(List.of());
    }
    Call call = new Call(commands, effect);
    if (shards() == 1 || call.parts.size() == 1) {
      shards.get(call.parts.get(0).shard).admission().admit(call.parts);
    } else {
      call.parts.stream()
          .collect(Collectors.groupingBy(part -> part.shard))
          .forEach((index, ofShard) -> shards.get(index).admission().admit(ofShard));
    }
    return call.result;
  }

  /** Collects the replies to one {@link #execute}. */
  private final class Call {
    final List<Part> parts;
    final CompletableFuture<List<Reply>> result = new CompletableFuture<>();
    private final L1Effect effect;
    private final Reply[] replies;
    private int unfinished;

    Call(List<? extends Command> commands, L1Effect effect) {
      this.effect = effect;
      replies = new Reply[commands.size()];
      parts = new ArrayList<>(commands.size());
      for (int index = 0; index < commands.size(); index++) {
        Command command = commands.get(index);
        String key = command.key();
        if (key != null) {
          parts.add(new Part(command, index, shards.indexOf(key)));
        }
        for (int shard = 0; key == null && shard < shards(); shard++) {
          parts.add(new Part(command, index, shard));
        }
      }
      unfinished = parts.size();
    }

    /**
     * Returns whether it was the last reply. A command on a whole cache fails if one shard does.
     */
    private synchronized boolean take(int index, Reply reply) {
      if (replies[index] == null || reply.isFailed()) {
        replies[index] = reply;
      }
      return --unfinished == 0;
    }

    /** One command on one shard. */
    private final class Part implements PendingCommand {
      private final Command command;
      private final int index;
      private final int shard;
      private int resends;

      Part(Command command, int index, int shard) {
        this.command = command;
        this.index = index;
        this.shard = shard;
      }

      @Override
      public Command command() {
        return command;
      }

      @Override
      public void applyToL1(Reply reply) {
        effect.apply(index, reply);
      }

      @Override
      public void complete(Reply reply) {
        if (reply.status() == Status.UNTRUSTED) {
          if (resends++ < MAX_RESENDS) {
            shards.get(shard).admission().admitAfterRound(this);
          } else {
            complete(Reply.failed(shards.get(shard).circuit().heldBack()));
          }
          return;
        }
        if (reply.isFailed()) {
          tellOtherSites(shard, command);
        } else if (reply.status() == Status.FULL && !memory.isRaised()) {
          memory.raise("is full, so nothing new is shared between nodes");
        } else if (reply.isDone() && command instanceof Command.Put) {
          memory.clear();
        }
        if (take(index, reply)) {
          result.complete(Arrays.asList(replies));
        }
      }
    }
  }

  /**
   * An atomic call without an answer may have taken effect. If so, this site has it in its log; if
   * not, its record must stay. So the event has number 0, which every Redis in this term holds.
   */
  private void tellOtherSites(int shard, Command failed) {
    boolean isAtomic =
        failed.condition() instanceof Condition.HoldsLease
            || failed.condition() instanceof Condition.HasVersion;
    long term = place(shard).term();
    if (bus != null && isAtomic && failed.loggedAs() != null && term != 0) {
      Change change = new Change(Change.Kind.INVALIDATE, failed.cache(), failed.key());
      bus.publisher.publish(new Event(shard, term, 0, System.currentTimeMillis(), List.of(change)));
    }
  }

  @Override
  public long trustedTerm(int shard) {
    return shards.get(shard).follower().trustedTerm();
  }

  @Override
  public Place place(int shard) {
    return shards.get(shard).follower().place();
  }

  @Override
  public void committed(int shard, long term, long number, List<Change> changes) {
    Event event = new Event(shard, term, number, System.currentTimeMillis(), changes);
    shards.get(shard).follower().wrote(event);
    if (bus != null) {
      bus.publisher.publish(event);
    }
  }

  @Override
  public void failed(int shard, StoreException failure) {
    shards.get(shard).circuit().open(failure);
  }

  @Override
  public CompletableFuture<Void> recordElsewhere(List<Change> changes, StoreException cause) {
    List<CompletableFuture<Void>> published = new ArrayList<>();
    for (List<Change> part : Lists.partition(changes, Store.MAX_BATCH)) {
      Event event = new Event(0, 0, Tokens.next(), System.currentTimeMillis(), List.copyOf(part));
      shards.addToBacklogs(Backlog.Source.local(event.number()), event);
      published.add(
          bus == null
              ? failedFuture(new IllegalStateException("there is none"))
              : bus.publisher.publish(event));
    }
    return Futures.all(published)
        .exceptionally(
            failure -> {
              throw new StoreException(
                  "The change may not be recorded. %s; nor did the bus take it: %s"
                      .formatted(cause.getMessage(), Futures.unwrap(failure).getMessage()),
                  cause);
            });
  }

  @Override
  public CompletableFuture<Void> sync() {
    return shards() == 1
        ? sync(shards.get(0))
        : Futures.all(Lists.transform(shards.all(), FollowedTier::sync));
  }

  private static CompletableFuture<Void> sync(FollowedShard shard) {
    StoreException outage = shard.circuit().outage();
    if (outage != null) {
      return failedFuture(outage);
    }
    return shard
        .poller()
        .requestRound()
        .handle(
            (ignored, failure) -> {
              if (failure != null) {
                throw shard.circuit().unavailable(Futures.unwrap(failure));
              }
              if (shard.follower().trustedTerm() == 0) {
                throw shard.circuit().heldBack();
              }
              return null;
            });
  }

  @Override
  public CompletableFuture<Void> probe() {
    return Futures.all(shards.all().stream().map(shard -> shard.poller().requestRound()).toList());
  }

  @Override
  public CompletableFuture<Void> syncUpTo(Reply reply) {
    Reply.Moment moment = reply.moment();
    Place place = place(moment.shard());
    return place.term() == moment.term() && place.number() >= moment.latest()
        ? Futures.done()
        : sync(shards.get(moment.shard()));
  }

  /** The bus may lose an event, so it vouches for L1 only while Redis does not answer. */
  @Override
  public long confirmedAt() {
    long heardAt = bus == null ? 0 : bus.heardAt();
    long earliest = Long.MAX_VALUE;
    List<FollowedShard> all = shards.all();
    for (int index = 0; index < all.size(); index++) {
      Poller poller = all.get(index).poller();
      long vouchedAt = Math.min(heardAt, poller.silentAt());
      earliest = Math.min(earliest, Math.max(poller.confirmedAt(), vouchedAt));
    }
    return earliest;
  }

  @Override
  public List<Place> places() {
    return shards.all().stream().map(shard -> shard.follower().place()).toList();
  }

  @Override
  public CompletableFuture<Boolean> changesSince(List<Place> places, Consumer<Change> consumer) {
    CompletableFuture<Boolean> known = completedFuture(places.size() == shards());
    for (int index = 0; index < places.size(); index++) {
      LogReader reader = new LogReader(index, store, background, consumer);
      Place after = places.get(index);
      known = known.thenCompose(soFar -> soFar ? reader.read(after) : completedFuture(false));
    }
    return known;
  }

  @Override
  public CompletableFuture<KeyPage> scan(int shard, String cache, String cursor) {
    StoreException outage = shards.get(shard).circuit().outage();
    return outage != null ? failedFuture(outage) : store.scan(shard, cache, cursor);
  }

  @Override
  public void tick() {
    if (!started) {
      return;
    }
    long silentSince = clock.now() - SILENCE_MILLIS;
    boolean redisIsSilent = false;
    for (FollowedShard shard : shards.all()) {
      shard.poller().tick();
      redisIsSilent |= shard.circuit().isOpen() || shard.poller().confirmedAt() < silentSince;
    }
    if (bus != null) {
      bus.tick(redisIsSilent);
    }
  }

  @Override
  public void report(List<Health.Problem> problems) {
    shards.all().forEach(shard -> shard.circuit().report(problems));
    memory.report(problems);
    store.report(problems);
    if (bus != null) {
      bus.report(problems);
    }
  }

  @Override
  public ManagerStats stats() {
    return counters.snapshot(store);
  }

  @Override
  public void close() {
    shards.all().forEach(shard -> shard.circuit().mute());
    try (bus;
        store) {
      handOver();
    }
  }

  /**
   * Imports what this node still owes, and moves the checkpoints to the end of the bus. Otherwise
   * the next node could not tell whether retention had removed a change that Redis lacks.
   */
  private void handOver() {
    CompletableFuture<Void> drained = bus == null ? Futures.done() : bus.drain();
    List<FollowedShard> reachable =
        shards.all().stream()
            .filter(s -> !s.circuit().isOpen() && (bus != null || s.follower().backlog.size() > 0))
            .toList();
    if (!reachable.isEmpty()) {
      waiter.await(drained, CLOSE_MILLIS);
      waiter.await(
          Futures.all(Lists.transform(reachable, s -> s.poller().requestLastRound())),
          CLOSE_MILLIS);
    }
  }
}
