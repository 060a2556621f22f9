package io.tieredcache.internal.redis;

import static io.tieredcache.Nodes.PATIENCE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.tieredcache.StoreException;
import io.tieredcache.internal.format.StoredRecord;
import io.tieredcache.internal.l2.Command;
import io.tieredcache.internal.l2.Condition;
import io.tieredcache.internal.l2.PendingCommand;
import io.tieredcache.internal.l2.Place;
import io.tieredcache.internal.l2.Reply;
import io.tieredcache.internal.l2.Reply.Status;
import io.tieredcache.internal.l2.ShardState;
import io.tieredcache.internal.l2.ShardState.Author;
import io.tieredcache.internal.l2.ShardState.LogEntry;
import io.tieredcache.internal.l2.Store;
import io.tieredcache.internal.redis.transport.RedisClients;
import io.tieredcache.internal.runtime.Millis;
import io.tieredcache.internal.runtime.Threads;
import io.tieredcache.spi.Change;
import io.tieredcache.spi.Change.Kind;
import io.tieredcache.testkit.Link;
import io.tieredcache.testkit.RedisServer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Batches as Redis runs them. After each test, the log holds exactly the events that were told, and
 * no upload is left.
 */
class BatchTest implements Store.Observer {
  private static final long HOUR = Duration.ofHours(1).toMillis();
  private static final String LARGE = "large ".repeat(500);
  private static final long LEASE = 7;

  private static RedisServer redis;
  private static Link link;
  private static Threads threads;
  private static RedisClients.Client client;

  private final String namespace = "test-" + UUID.randomUUID();
  private final List<List<Change>> events = new CopyOnWriteArrayList<>();
  private final List<RedisStore> stores = new ArrayList<>();
  private final Map<Command, Reply> replies = Collections.synchronizedMap(new IdentityHashMap<>());
  private RedisStore store;
  private volatile long term;
  private volatile long applied;

  @BeforeAll
  static void startServer() {
    redis = RedisServer.start();
    link = Link.to(redis);
    threads = new Threads(BatchTest.class.getClassLoader());
    client = RedisClients.forUri(link.redisUri());
  }

  @AfterAll
  static void stopServer() {
    client.close();
    threads.close();
    link.close();
    redis.close();
  }

  @BeforeEach
  void connect() {
    store = open();
    trustPresentTerm();
  }

  @AfterEach
  void checkLogAndUploads() {
    link.restore();
    redis.command("CONFIG", "SET", "maxmemory", "0");
    try {
      assertThat(store.poll(0, new Place(term, 0)).join().entries())
          .map(entry -> entry.changes())
          .isEqualTo(events);
      assertThat((List<?>) redis.command("KEYS", "tc:{" + namespace + "}+*")).isEmpty();
    } finally {
      stores.forEach(RedisStore::close);
    }
  }

  @Test
  void aBatchTakesOneRequestEvenBeforeItsCachesGenerationIsKnown() {
    assertThat(run(put("1", "first"))).isEqualTo(1);
    assertThat(run(put("2", "second"), invalidate("3"))).isEqualTo(1);

    assertThat(List.of(read("1"), read("2"))).containsExactly("first", "second");
    assertThat(events).hasSize(2);
  }

  @Test
  void aPutAfterAClearInItsOwnBatchJoinsTheNewGeneration() {
    run(put("1", "old"));

    run(put("2", "cleared"), invalidate(null), put("3", "new"));

    assertThat(Stream.of("1", "2", "3").map(this::read)).containsExactly(null, null, "new");
  }

  @Test
  void aCallerThatThrowsStrandsNoOtherOfItsBatch() {
    List<String> steps = new CopyOnWriteArrayList<>();
    CompletableFuture<Reply> unapplied = new CompletableFuture<>();
    Runnable bug =
        () -> {
          throw new IllegalStateException("a bug");
        };
    Pending last =
        new Pending(
            put("3", "c"),
            () -> steps.add("applied after " + events.size()),
            new CompletableFuture<>());
    CompletableFuture<Void> woken =
        last.reply.thenRun(() -> steps.add("woken after " + events.size()));
    CompletableFuture<Reply> throwing =
        new CompletableFuture<>() {
          @Override
          public boolean complete(Reply reply) {
            throw new IllegalStateException("a bug");
          }
        };

    store.submit(
        0,
        List.of(
            new Pending(put("1", "a"), bug, unapplied),
            new Pending(put("2", "b"), () -> {}, throwing),
            last));

    assertThat(woken).succeedsWithin(PATIENCE);
    assertThat(steps).containsExactly("applied after 0", "woken after 1");
    assertThat(last.reply.join().status()).isEqualTo(Status.DONE);
    assertThat(unapplied.join().failure()).hasRootCauseMessage("a bug");
    assertThat(read("2")).isEqualTo("b");
  }

  @Test
  void aPutAfterAnotherNodesClearJoinsTheNewGeneration() {
    run(put("1", "old"), put("2", "old"));
    run(open(), invalidate(null));
    Command peek = new Command.Get("c", "2");

    assertThat(run(put("1", "new"), peek)).isEqualTo(1);

    assertThat(replyTo(peek).status()).isEqualTo(Status.DONE);
    assertThat(replyTo(peek).record()).isNull();
    assertThat(read("1")).isEqualTo("new");
    assertThat(run(put("1", "newer"))).isEqualTo(1);
    assertThat(events).hasSize(4);
  }

  @Test
  void aFencedPutInvalidatesAfterAChangeThatThisNodeHasYetToApply() {
    run(put("1", "rival"), put("10", "other"));
    Command changed = fencedPut("1");
    Command spared = fencedPut("2");

    assertThat(run(changed, spared)).isEqualTo(1);
    assertThat(run(fencedPut("3"))).isEqualTo(1);

    assertThat(replyTo(changed).status()).isEqualTo(Status.OVERTAKEN);
    assertThat(replyTo(changed).logged()).isEqualTo(invalidate("1").change());
    assertThat(read("1")).isNull();
    assertThat(read("2")).isEqualTo("fenced");

    applied = events.size();
    run(changed);
    assertThat(read("1")).isEqualTo("fenced");
  }

  @Test
  void aFencedPutIsOvertakenByAnEarlierChangeOfItsBatch() {
    List<Command> fenced = List.of(fencedPut("1"), fencedPut("2"), fencedPut("2"), fencedPut("3"));

    run(
        invalidate("1"),
        fenced.get(0),
        fenced.get(1),
        fenced.get(2),
        invalidate(null),
        fenced.get(3));

    assertThat(fenced)
        .map(op -> replyTo(op).status())
        .containsExactly(Status.OVERTAKEN, Status.DONE, Status.OVERTAKEN, Status.OVERTAKEN);
  }

  @Test
  void aFencedPutIsOvertakenByAClearOrByWhatThisNodeHasApplied() {
    Command known = putIf("1", "fenced", new Condition.Unchanged(() -> false));
    run(known);
    run(invalidate(null));
    Command cleared = fencedPut("2");
    run(cleared);

    assertThat(List.of(replyTo(known).status(), replyTo(cleared).status()))
        .containsOnly(Status.OVERTAKEN);
  }

  @Test
  void ofTwoFencedPutsOfAKeyInOneBatchNeitherStays() {
    run(put("0", "first batch"));
    Command second = putIf("1", "second", new Condition.Unchanged(() -> true));

    run(fencedPut("1"), second);

    assertThat(replyTo(second).status()).isEqualTo(Status.OVERTAKEN);
    assertThat(read("1")).isNull();
  }

  @Test
  void aCacheThatHasHeldALargeValueIsReadInSmallBatches() {
    run(put("large", "x".repeat(1 << 20)));
    for (int i = 0; i < 10; i++) {
      run(put("small", "small"));
    }

    assertThat(
            run(
                IntStream.range(0, 200)
                    .mapToObj(i -> new Command.Get("c", "" + i))
                    .toArray(Command[]::new)))
        .isGreaterThan(10);
  }

  @Test
  void aFencedPutDoesNotSearchALongLog() {
    for (int i = 0; i < 20; i++) {
      run(invalidate("x".repeat(4_000) + i));
    }
    Command first = fencedPut("1");
    Command second = fencedPut("2");

    run(first, second);

    assertThat(List.of(replyTo(first).status(), replyTo(second).status()))
        .containsOnly(Status.REFUSED);
  }

  @Test
  void aShardThatLostItsStateTakesThePutAndServesNoOldRecord() {
    run(put("1", "old"), put("2", "old"));
    redis.command("DEL", "tc:{" + namespace + "}");
    events.clear();
    Command peek = new Command.Get("c", "2");

    assertThat(run(put("1", "new"), peek)).isEqualTo(1);

    assertThat(replyTo(peek).status()).isEqualTo(Status.UNTRUSTED);
    assertThat(replyTo(peek).record()).isNull();
    trustPresentTerm();
    assertThat(read("1")).isEqualTo("new");
    assertThat(read("2")).isNull();
    assertThat(events).containsExactly(List.of(change(Kind.PUT, "1")));
  }

  @Test
  void aFullRedisTurnsPutsIntoInvalidations() {
    run(put("1", "old"), put("2", "old"), put("3", "old"), put("4", "old"), put("5", "kept"));
    redis.command("CONFIG", "SET", "maxmemory", "1");
    Command small = put("1", "new");
    Command large = put("3", LARGE);

    assertThat(run(small, invalidate("2"))).isEqualTo(1);
    assertThat(run(large)).isEqualTo(1);
    assertThat(run(invalidate("4"))).isEqualTo(1);

    assertThat(List.of(replyTo(small).status(), replyTo(large).status())).containsOnly(Status.FULL);
    assertThat(List.of("1", "2", "3", "4")).allMatch(key -> read(key) == null);
    assertThat(read("5")).isEqualTo("kept");
    assertThat(events.stream().skip(1).flatMap(List::stream))
        .hasSize(4)
        .allMatch(change -> change.kind() == Kind.INVALIDATE);
  }

  @Test
  void aPutThatTravelsForAHundredthOfItsLifeStillGetsAllOfIt() {
    run(put("1", "old"));
    link.delay(Duration.ofMillis(300));
    Command put =
        new Command.Put("c", "1", "new".getBytes(UTF_8), 10_000, HOUR, Condition.NONE, Kind.PUT);

    assertThat(run(put)).isEqualTo(1);

    link.restore();
    assertThat(peek("1").freshUntil()).isEqualTo(replyTo(put).storeTime() + 10_000);
    assertThat(read("1")).isEqualTo("new");
    assertThat(events).hasSize(2);
  }

  @ParameterizedTest
  @ValueSource(strings = {"pi", "ip", "pip", "ipi", "pp", "Pi", "iP", "Pp", "pP", "PP"})
  void theLastChangeToAKeyInABatchWins(String changes) {
    run(put("1", "old"));
    List<Command> ops = new ArrayList<>();
    String last = null;
    for (int i = 0; i < changes.length(); i++) {
      char code = changes.charAt(i);
      last = code == 'i' ? null : i + (code == 'P' ? LARGE : "small");
      ops.add(last == null ? invalidate("1") : put("1", last));
    }

    assertThat(run(ops.toArray(Command[]::new))).isEqualTo(1);

    assertThat(read("1")).isEqualTo(last);
    assertThat(events).last().isEqualTo(ops.stream().map(Command::change).toList());
  }

  @Test
  void anUploadedPutSurvivesAScriptFlushAndKeepsItsOwnLife() {
    redis.command("SCRIPT", "FLUSH");

    run(put("1", LARGE), put("2", "small"), put("3", LARGE + "3"));

    assertThat(List.of(read("1"), read("2"), read("3")))
        .containsExactly(LARGE, "small", LARGE + "3");
    assertThat((Long) redis.command("PTTL", "tc:{" + namespace + "}:c:1")).isGreaterThan(HOUR);
    assertThat(events).hasSize(1);
  }

  @Test
  void anUploadedFillIsStoredOnlyUnderItsLease() {
    run(
        new Command.GetOrLease("c", "1", LEASE, 0, false),
        new Command.GetOrLease("c", "2", LEASE, 0, false));
    run(invalidate("2"));
    Command accepted = fill("1", LARGE);
    Command refused = fill("2", LARGE);

    run(accepted, refused);

    assertThat(List.of(replyTo(accepted).status(), replyTo(refused).status()))
        .containsExactly(Status.DONE, Status.REFUSED);
    assertThat(read("1")).isEqualTo(LARGE);
    assertThat(peek("1").leaseToken()).isZero();
    assertThat(read("2")).isNull();
  }

  @Test
  void aCompareAndSetKnowsTheVersionThatAPutLeft() {
    run(put("1", "old"));
    link.delay(Duration.ofMillis(10)); // So that the record is older than the script's run.
    Command put = put("1", "quick");
    run(put);
    long version = replyTo(put).record().version();
    Command accepted = putIf("1", "swapped", new Condition.HasVersion(version));
    Command refused = putIf("1", LARGE, new Condition.HasVersion(version));

    run(accepted, refused);

    assertThat(replyTo(put).record().writtenAt()).isLessThan(replyTo(put).storeTime());
    assertThat(List.of(replyTo(accepted).status(), replyTo(refused).status()))
        .containsExactly(Status.DONE, Status.REFUSED);
    assertThat(read("1")).isEqualTo("swapped");
  }

  @Test
  void anUploadedCompareAndSetLeavesAFullRedisAsItWas() {
    run(put("1", "old value"));
    Command swap = putIf("1", LARGE, new Condition.HasVersion(peek("1").version()));
    redis.command("CONFIG", "SET", "maxmemory", "1");

    run(swap);

    assertThat(replyTo(swap).status()).isEqualTo(Status.FULL);
    assertThat(read("1")).isEqualTo("old value");
    assertThat(events).hasSize(1);
  }

  @Test
  void largeValuesAreFetchedApartEvenAfterMissesAndRemovals() {
    run(put("1", LARGE.repeat(100)));
    run(put("2", LARGE.repeat(100)));
    for (int i = 0; i < 5; i++) {
      run(invalidate("3"));
      run(new Command.GetOrLease("c", "3", LEASE, 0, false));
    }

    assertThat(run(new Command.Get("c", "1"), new Command.Get("c", "2"))).isEqualTo(2);
  }

  @Test
  void aBulkChangeLosesItsKeysInTheLogAndPushesNoOtherChangeOut() {
    run(Command.of(new Change(Kind.INVALIDATE, "quiet", "1")));
    for (int batch = 0; batch < 30; batch++) {
      String prefix = batch + "k".repeat(1_000);
      Stream<Command> changes = IntStream.range(0, 200).mapToObj(i -> invalidate(prefix + i));
      run(Stream.concat(Stream.of(new Command.Get("read", "1")), changes).toArray(Command[]::new));
    }

    List<LogEntry> log = new ArrayList<>();
    while (log.size() < events.size()) {
      log.addAll(store.poll(0, new Place(term, log.size())).join().entries());
    }
    assertThat(log.get(0).changes()).isEqualTo(events.get(0));
    assertThat(log.subList(1, 16))
        .containsOnly(new LogEntry(Author.THIS_NODE, List.of(change(Kind.INVALIDATE, null)), true));
    assertThat(log.subList(17, 31)).map(LogEntry::changes).isEqualTo(events.subList(17, 31));

    // The check after each test expects every key in the log.
    store.reset(0, term).join();
    events.clear();
    trustPresentTerm();
  }

  private RedisStore open() {
    RedisStore opened =
        new RedisStore(
            namespace,
            RedisClients.borrow(client.redisson()),
            threads,
            PATIENCE.toMillis(),
            Long.MAX_VALUE);
    stores.add(opened);
    opened.start(this).join();
    opened.poll(0, new Place(0, 0)).join();
    return opened;
  }

  private void trustPresentTerm() {
    term = store.poll(0, new Place(0, 0)).join().term();
  }

  /** Runs operations as one batch, and returns how many requests that took. */
  @CanIgnoreReturnValue
  private long run(Command... ops) {
    return run(store, ops);
  }

  @CanIgnoreReturnValue
  private long run(RedisStore store, Command... commands) {
    long before = store.requests();
    List<Pending> batch =
        Stream.of(commands)
            .map(command -> new Pending(command, () -> {}, new CompletableFuture<>()))
            .toList();
    store.submit(0, batch);
    for (Pending pending : batch) {
      assertThat(pending.reply).succeedsWithin(PATIENCE).extracting(Reply::failure).isNull();
      replies.put(pending.command, pending.reply.join());
    }
    return store.requests() - before;
  }

  private record Pending(Command command, Runnable effect, CompletableFuture<Reply> reply)
      implements PendingCommand {
    @Override
    public void applyToL1(Reply answer) {
      effect.run();
    }

    @Override
    public void complete(Reply answer) {
      reply.complete(answer);
    }
  }

  private Reply replyTo(Command command) {
    return replies.get(command);
  }

  private StoredRecord peek(String key) {
    Command peek = new Command.Get("c", key);
    run(peek);
    assertThat(replyTo(peek).status()).isEqualTo(Status.DONE);
    return replyTo(peek).record();
  }

  private String read(String key) {
    StoredRecord record = peek(key);
    return record == null
        ? null
        : new String(
            record.bytes(),
            record.bodyOffset(),
            record.bytes().length - record.bodyOffset(),
            UTF_8);
  }

  private static Command put(String key, String value) {
    return putIf(key, value, Condition.NONE);
  }

  private static Command putIf(String key, String value, Condition condition) {
    return new Command.Put(
        "c", key, value.getBytes(UTF_8), HOUR, Millis.FOREVER, condition, Kind.PUT);
  }

  private static Command fill(String key, String value) {
    return new Command.Put(
        "c", key, value.getBytes(UTF_8), HOUR, 0, new Condition.HoldsLease(LEASE), null);
  }

  private static Command fencedPut(String key) {
    return putIf(key, "fenced", new Condition.Unchanged(() -> true));
  }

  private static Command invalidate(String key) {
    return Command.of(change(Kind.INVALIDATE, key));
  }

  private static Change change(Kind kind, String key) {
    return new Change(kind, "c", key);
  }

  @Override
  public long trustedTerm(int shard) {
    return term;
  }

  @Override
  public Place place(int shard) {
    return new Place(term, applied);
  }

  @Override
  public Place newestKnown(int shard) {
    return place(shard);
  }

  @Override
  public void published(int shard, long inTerm, long number, ShardState.LogEntry entry) {}

  @Override
  public void committed(
      int shard, long inTerm, long number, List<Change> changes, boolean othersWereTold) {
    events.add(changes);
  }

  @Override
  public void resharded() {
    throw new AssertionError("A single server has one shard");
  }

  @Override
  public void failed(int shard, StoreException failure) {
    // The operations tell.
  }
}
