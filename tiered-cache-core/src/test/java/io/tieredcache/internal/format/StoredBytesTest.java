package io.tieredcache.internal.format;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.tieredcache.internal.codec.Fuzzer;
import io.tieredcache.internal.redis.transport.Topology;
import io.tieredcache.spi.Change;
import io.tieredcache.spi.Change.Kind;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Key names, and the decoders of records and log entries. Set {@code fuzz.runs} to fuzz longer. */
public class StoredBytesTest {
  private static final KeyLayout LAYOUT = KeyLayout.withOneShard("shop");
  private static final int FINGERPRINT = Body.fingerprint("text/1");
  private static final List<String> PIECES =
      List.of("a", "7", ":", "%", "%2", "+", " ", "{", "}", "*", "\0", "\n", "ÿ", "€", "😀");

  /** In the order of their markers. */
  private static final List<Kind> MARKED =
      Stream.of("INVALIDATE", "PUT", "CREATE", "UPDATE", "EXPIRE", "LOCK", "UNLOCK")
          .map(Kind::valueOf)
          .toList();

  private final Random random = new Random(1);

  @Test
  void namesAreEscapedAndKeysAreNot() {
    KeyLayout layout = KeyLayout.withOneShard("My Shop{é}");

    assertThat(KeyLayout.recordKey(layout.cacheKey(0, "a:b*-_.").getBytes(UTF_8), "x:é *"))
        .asString(UTF_8)
        .isEqualTo("tc:{My%20Shop%7B%C3%A9%7D}:a%3Ab%2A-_.:x:é *");
  }

  @Test
  void shardsOnAClusterHaveFixedNamesAndKeys() {
    KeyLayout layout = KeyLayout.forCluster("shop", Topology::slotOf);

    assertThat(IntStream.range(0, layout.shards()).mapToObj(layout::stateKey))
        .containsExactlyElementsOf(
            IntStream.of(52, 38, 143, 48, 35, 142, 8, 36, 18, 9, 37, 19)
                .mapToObj("tc:{shop#%d}"::formatted)
                .toList());
    assertThat(Stream.of("1", "42", "tea").map(layout::shardOf)).containsExactly(11, 10, 0);
  }

  @Test
  void everyLogEntryReadsBack() {
    for (int round = 0; round < 2_000; round++) {
      List<Change> changes = Stream.generate(this::change).limit(1 + random.nextInt(5)).toList();

      assertThat(LogFormat.changesOf(LAYOUT.stateKey(0), entryOf(changes))).isEqualTo(changes);
    }
  }

  @Test
  void aKindOfChangeFromALaterVersionClearsItsCache() {
    byte[] entry = entryOf(List.of(new Change(Kind.PUT, "c", "1")));
    entry[Uint48.BYTES] = (byte) 0xff;

    assertThat(LogFormat.changesOf(LAYOUT.stateKey(0), entry))
        .containsExactly(new Change(Kind.INVALIDATE, "c", null));
  }

  @Test
  void everyRecordReadsBackAndNoDamagedBodyDoes() {
    for (int round = 0; round < 2_000; round++) {
      long writtenAt = random.nextLong(1L << 48);
      long freshUntil = random.nextLong(1L << 48);
      long token = random.nextBoolean() ? 0 : random.nextLong(1, 1L << 48);
      byte[] bytes = recordOf(writtenAt, freshUntil, token, text(0).getBytes(UTF_8));

      StoredRecord record = StoredRecord.parse(bytes);
      assertThat(List.of(record.writtenAt(), record.freshUntil(), record.leaseToken()))
          .containsExactly(writtenAt, freshUntil, token);
      assertThat(contentOf(bytes)).isEqualTo(Body.Content.VALUE);

      assertThat(contentOf(Arrays.copyOf(bytes, random.nextInt(bytes.length))))
          .isEqualTo(Body.Content.UNREADABLE);
      bytes[random.nextInt(record.bodyOffset(), bytes.length)] ^= (byte) random.nextInt(1, 256);
      assertThat(contentOf(bytes)).isEqualTo(Body.Content.UNREADABLE);
    }
  }

  /** Jazzer's entry point. Anything that it throws is a finding. */
  public static void fuzzerTestOneInput(byte[] input) {
    StoredRecord record = StoredRecord.parse(input);
    if (record != null
        && Body.inspect(record, FINGERPRINT) != Body.Content.UNREADABLE
        && record.version() == 0) {
      throw new AssertionError("A readable record has no version");
    }
    try {
      LogFormat.changesOf(LAYOUT.stateKey(0), input);
    } catch (IllegalArgumentException damaged) {
      // The one way in which reading an entry may fail.
    }
  }

  @Test
  void noInputCrashesOrExhaustsADecoder(@TempDir Path directory) throws Exception {
    List<byte[]> seeds =
        List.of(
            recordOf(1, 2, 0, new byte[3]),
            recordOf(1, 2, 3, null),
            entryOf(List.of(change(), change(), change())));

    Fuzzer.run(StoredBytesTest.class, seeds, 20_000, directory);
  }

  private static Body.Content contentOf(byte[] bytes) {
    StoredRecord record = StoredRecord.parse(bytes);
    return record == null ? Body.Content.UNREADABLE : Body.inspect(record, FINGERPRINT);
  }

  private static byte[] recordOf(long writtenAt, long freshUntil, long token, byte[] payload) {
    byte[] body = Body.wrap(FINGERPRINT, payload);
    ByteBuffer record = ByteBuffer.allocate((token == 0 ? 20 : 32) + body.length).put((byte) 1);
    LongStream.of(9, writtenAt, freshUntil).forEach(number -> Uint48.write(record, number));
    record.put((byte) (token == 0 ? 0 : 1));
    if (token != 0) {
      LongStream.of(token, freshUntil).forEach(number -> Uint48.write(record, number));
    }
    return record.put(body).array();
  }

  private static byte[] entryOf(List<Change> changes) {
    ByteArrayOutputStream entry = new ByteArrayOutputStream();
    entry.writeBytes(
        HexFormat.of().parseHex("f8f9fafbfcfd")); // A writer's id may look like markers.
    for (Change change : changes) {
      entry.write(0xf8 + MARKED.indexOf(change.kind()));
      entry.writeBytes(
          KeyLayout.recordKey(LAYOUT.cacheKey(0, change.cache()).getBytes(UTF_8), change.key()));
    }
    return entry.toByteArray();
  }

  private Change change() {
    Kind kind = MARKED.get(random.nextInt(MARKED.size()));
    return new Change(kind, text(1), random.nextInt(5) == 0 ? null : text(0));
  }

  private String text(int shortest) {
    return random
        .ints(shortest + random.nextInt(4), 0, PIECES.size())
        .mapToObj(PIECES::get)
        .collect(Collectors.joining());
  }
}
