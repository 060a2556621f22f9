package io.tieredcache;

import static io.tieredcache.Nodes.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.tieredcache.spi.ValueCodec;
import io.tieredcache.testkit.RedisServer;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/**
 * Another node's put replaces an entry that is being read, and no refill outlives a later change.
 */
class RefillTest implements ValueCodec<String> {
  /** The first read of this value from Redis waits, which holds its refill up. */
  private static final String SLOW = "slow";

  @AutoClose private final Site site = new Site();
  private final RedisServer redis = site.redis();
  private final TieredCacheManager node =
      site.add(Site.builder().redis(redis.uri()).timekeeper(new FakeTime()).build());
  private final TieredCache<Integer, String> read =
      node.cache("rows", Integer.class, String.class).codec(this).build();
  private final TieredCache<Integer, String> written =
      site.node(redis.uri()).cache("rows", Integer.class, String.class).codec(this).build();
  private final CompletableFuture<Void> heldUp = new CompletableFuture<>();
  private final CompletableFuture<Void> released = new CompletableFuture<>();

  @BeforeEach
  void readAnEntry() {
    read.put(1, "old");
    assertThat(read.get(1)).isEqualTo("old");
  }

  @AfterEach
  void release() {
    released.complete(null);
  }

  private void holdUpARefill() {
    written.put(1, SLOW);
    heldUp.join();
    assertThat(read.get(1)).isEqualTo("old");
  }

  private void awaitMessages() {
    read.put(0, "its reply comes behind them");
  }

  /** Lets the refill end, and shows that by a second one behind it. */
  private void endTheRefill() {
    release();
    read.put(2, "old");
    assertThat(read.get(2)).isEqualTo("old");
    written.put(2, "new");
    eventually(() -> assertThat(read.get(2)).isEqualTo("new"));
  }

  @Test
  void aPutCostsTheReadersOfAHotKeyNoMiss() {
    for (int i = 0; i < 20; i++) {
      String value = "value " + i;
      written.put(1, value);
      eventually(() -> assertThat(read.get(1)).isEqualTo(value));
    }

    assertThat(read.stats().hits()).isEqualTo(read.stats().l1Hits());
  }

  @Test
  void anEntryThatNobodyReadsIsOnlyDropped() {
    read.put(2, "unread");
    long requests = node.stats().redisRequests();

    written.put(2, "new");
    awaitMessages();

    assertThat(node.stats().redisRequests()).isEqualTo(requests + 1);
    assertThat(read.lookup(2).source()).isEqualTo(Lookup.Source.L2);
  }

  @Test
  void aLargeEntryIsOnlyDropped() {
    read.put(2, "large".repeat(10_000));
    assertThat(read.get(2)).isNotNull();

    written.put(2, "new");
    awaitMessages();

    assertThat(read.lookup(2).source()).isEqualTo(Lookup.Source.L2);
  }

  @Test
  void aListenerOfAnotherCacheSeesAnEarlierPut() {
    CompletableFuture<String> seen = new CompletableFuture<>();
    node.cache("orders", Integer.class, String.class)
        .listener(event -> seen.complete(read.get(1)))
        .build();
    holdUpARefill();

    site.node(redis.uri()).cache("orders", Integer.class, String.class).build().put(9, "order");

    assertThat(seen).succeedsWithin(Nodes.PATIENCE).isEqualTo(SLOW);
  }

  @Test
  void aPutDuringARefillGetsAnotherOne() {
    holdUpARefill();
    written.put(1, "newest");
    awaitMessages();

    release();

    eventually(() -> assertThat(read.get(1)).isEqualTo("newest"));
    assertThat(read.stats().l2Hits()).isZero();
  }

  @Test
  void syncDoesNotWaitForARefillAndEndsTheOldValue() {
    holdUpARefill();

    node.sync();

    assertThat(read.get(1)).isEqualTo(SLOW);
  }

  @Test
  void anInvalidationVoidsARefill() {
    holdUpARefill();
    written.invalidate(1);
    awaitMessages();
    assertThat(read.get(1)).isNull();

    endTheRefill();

    assertThat(read.get(1)).isNull();
  }

  @Test
  void anOwnPutVoidsARefill() {
    holdUpARefill();
    read.put(1, "own");

    endTheRefill();

    assertThat(read.get(1)).isEqualTo("own");
  }

  @Override
  public byte[] encode(String value) {
    return value.getBytes(UTF_8);
  }

  @Override
  public String decode(byte[] bytes, int offset, int length) {
    String value = new String(bytes, offset, length, UTF_8);
    if (value.equals(SLOW) && heldUp.complete(null)) {
      released.join();
    }
    return value;
  }

  @Override
  public String format() {
    return "refilled/1";
  }
}
