package io.tieredcache;

import static io.tieredcache.Nodes.PATIENCE;
import static io.tieredcache.Nodes.eventually;
import static io.tieredcache.Site.SHARD;
import static io.tieredcache.Site.awaitService;
import static io.tieredcache.Site.rows;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.tieredcache.testkit.ChildJvm;
import io.tieredcache.testkit.Link;
import io.tieredcache.testkit.RedisServer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Values on the wire: a slow transfer is no outage, and an interrupted one reaches no log. */
class TransfersTest {
  private static final String SECRET = "account 12345678";

  @AutoClose private final Site site = new Site();
  private final RedisServer redis = site.redis();
  private final Link link = site.add(Link.to(redis));

  /** Returns a megabyte that compression cannot shrink much. */
  private static String megabyte() {
    byte[] noise = new byte[750_000];
    new Random(1).nextBytes(noise);
    return Base64.getEncoder().encodeToString(noise);
  }

  /** A megabyte takes twice the timeout. */
  private TieredCacheManager nodeOnASlowLink() {
    TieredCacheManager node =
        site.add(Site.builder().redis(link.redisUri()).redisTimeout(Duration.ofSeconds(1)).build());
    awaitService(node);
    link.throttle(500_000);
    return node;
  }

  @Test
  void aSlowUploadIsStoredAndHoldsUpNoSmallCall() {
    TieredCacheManager node = nodeOnASlowLink();
    TieredCache<Integer, String> rows = rows(node);
    long failures = node.stats().redisFailures();

    CompletableFuture<Void> upload = rows.async().put(1, megabyte());
    rows.put(2, "small");

    assertThat(upload).isNotDone();
    assertThat(upload).succeedsWithin(PATIENCE);
    assertThat(rows(site.node(redis.uri())).get(1)).isEqualTo(megabyte());
    assertThat(node.stats().redisFailures()).isEqualTo(failures);
  }

  @Test
  void aSlowReplyIsAwaited() {
    rows(site.node(redis.uri())).put(1, megabyte());
    TieredCacheManager node = nodeOnASlowLink();
    long failures = node.stats().redisFailures();

    assertThat(rows(node).get(1)).isEqualTo(megabyte());
    assertThat(node.stats().redisFailures()).isEqualTo(failures);
  }

  @Test
  void anUploadEndsOnceRedisIsFoundSilent() {
    TieredCache<Integer, String> rows = rows(nodeOnASlowLink());
    rows.put(1, megabyte().substring(0, 300_000));

    link.freeze();

    // Left to itself, the upload would wait for half a minute.
    assertThat(rows.async().put(1, megabyte()))
        .failsWithin(PATIENCE)
        .withThrowableThat()
        .withCauseInstanceOf(StoreException.class);
  }

  @Test
  void aPutBehindASlowReplyHoldsUpNoPollAndEndsWithItsSocket() {
    rows(site.node(redis.uri())).put(1, megabyte().repeat(8));
    TieredCacheManager node = nodeOnASlowLink();
    TieredCache<Integer, String> rows = rows(node);
    String large = megabyte().substring(0, 100_000);
    rows.put(2, large); // From now on, this cache's reads take the bulk socket too.
    CompletableFuture<String> slowRead = rows.async().get(1);
    CompletableFuture<Void> put = rows.async().putAll(Map.of(3, large, 4, large, 5, large));
    eventually(() -> assertThat(redis.command("EXISTS", SHARD + ":rows:3")).isEqualTo(1L));

    node.sync();
    assertThat(slowRead).isNotDone();
    link.cut();

    // Left to itself, the put would wait for half a minute.
    assertThat(put)
        .failsWithin(PATIENCE)
        .withThrowableThat()
        .withCauseInstanceOf(StoreException.class);
  }

  /** Stores a value, and reads it when told to. */
  public static void main(String[] uri) throws Exception {
    try (TieredCacheManager node = Site.builder().redis(uri[0]).build()) {
      TieredCache<Integer, String> rows = rows(node);
      rows.put(1, SECRET);
      rows.put(2, SECRET.repeat(10_000));
      System.out.println("stored");
      System.in.read();
      System.out.println(rows.get(2));
    }
  }

  @Test
  void noLogShowsAValueThoughItsSocketBreaksHalfway(@TempDir Path directory) {
    redis.command(
        "ACL", "SETUSER", "default", "-client", "+client|pause"); // So that a read needs a script.
    Path log = directory.resolve("log");
    List<String> options = new ArrayList<>(ChildJvm.QUICK_START);
    options.add("-Dorg.slf4j.simpleLogger.logFile=" + log);
    options.add("-Dorg.slf4j.simpleLogger.defaultLogLevel=trace");
    try (ChildJvm jvm = ChildJvm.start(options, TransfersTest.class, link.redisUri())) {
      assertThat(jvm.receive()).isEqualTo("stored");
      assertThat(redis.command("GET", SHARD + ":rows:1")).asString().contains(SECRET);
      // The large value has its own socket. There its MGET is answered, and the script is not.
      redis.command("CLIENT", "PAUSE", "20000", "WRITE");
      String before = redis.info("cmdstat_mget");
      jvm.send("read");
      eventually(() -> assertThat(redis.info("cmdstat_mget")).isNotEqualTo(before));
      link.cut();
      assertThat(jvm.receive()).isEqualTo("null");
      assertThat(jvm.awaitExit()).isZero();
      assertThat(log).content(ISO_8859_1).contains("TRACE").doesNotContain(SECRET);
    }
  }
}
