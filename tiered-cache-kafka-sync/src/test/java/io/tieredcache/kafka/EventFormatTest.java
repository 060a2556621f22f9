package io.tieredcache.kafka;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.code_intelligence.jazzer.Jazzer;
import com.code_intelligence.jazzer.api.FuzzedDataProvider;
import com.fasterxml.jackson.core.JsonFactory;
import com.google.common.base.Utf8;
import io.tieredcache.spi.Change;
import io.tieredcache.spi.Change.Kind;
import io.tieredcache.spi.Event;
import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** In these tests' JSON a single quote stands for a double one. */
class EventFormatTest {
  private static final String GOLDEN =
      "{'namespace':'shop','v':1,'events':["
          + "{'shard':2,'term':281474976710655,'number':7,'at':1700000000000,'changes':["
          + "{'kind':'put','cache':'products','keys':['1','é\\'']},"
          + "{'kind':'create','cache':'products','key':'3'},"
          + "{'kind':'update','cache':'products','key':'4'},"
          + "{'kind':'expire','cache':'prices','all':true}]},"
          + "{'number':-9,'changes':["
          + "{'cache':'products','key':'5'},"
          + "{'kind':'lock','cache':'orders','key':'6','owner':11,'hold':60000},"
          + "{'kind':'unlock','cache':'orders','key':'6','owner':11}]}]}";

  private static final List<Event> GOLDEN_EVENTS =
      List.of(
          new Event(
              2,
              (1L << 48) - 1,
              7,
              1_700_000_000_000L,
              List.of(
                  new Change(Kind.PUT, "products", "1"),
                  new Change(Kind.PUT, "products", "é\""),
                  new Change(Kind.CREATE, "products", "3"),
                  new Change(Kind.UPDATE, "products", "4"),
                  new Change(Kind.EXPIRE, "prices", null))),
          new Event(
              0,
              0,
              -9,
              0,
              List.of(
                  new Change(Kind.INVALIDATE, "products", "5"),
                  new Change(Kind.LOCK, "orders", "6", 11, 60_000),
                  new Change(Kind.UNLOCK, "orders", "6", 11, 0))));

  @Test
  void goldenBytes() throws IOException {
    assertThat(Target.encode(GOLDEN_EVENTS)).isEqualTo(bytes(GOLDEN));
    assertThat(decode(GOLDEN)).isEqualTo(GOLDEN_EVENTS);
  }

  @Test
  void readsAnOutsideProducersTags() throws IOException {
    Change a = new Change(Kind.INVALIDATE, "#tags", "a");
    Change seven = new Change(Kind.INVALIDATE, "#tags", "7");
    Change key = new Change(Kind.INVALIDATE, "c", "1");

    assertThat(decode("{'tag':'a'}").get(0).changes()).containsExactly(a);
    assertThat(decode("{'tags':['a',7],'cache':'c'}").get(0).changes()).containsExactly(a, seven);
    assertThat(decode("{'tag':'a','cache':'c','key':1}").get(0).changes()).containsExactly(key, a);
    assertThat(decode("{'tags':{'team':'x'},'cache':'c','key':1}").get(0).changes())
        .containsExactly(key);
    for (String malformed : List.of("{'tags':[]}", "{'tag':true}", "{'tag':'a','key':1}")) {
      assertThatThrownBy(() -> decode(malformed)).isInstanceOf(IOException.class);
    }
  }

  @Test
  void readsAnOutsideProducersForms() throws IOException {
    assertInvalidates("{'cache':'c','key':42}", "42");
    assertInvalidates(
        "{'keys':['a',-7,123456789012345678901],'cache':'c'}", "a", "-7", "123456789012345678901");
    assertInvalidates("{'cache':'c','key':''}", "");
    assertInvalidates("{'cache':'c','all':true}", (String) null);
    assertInvalidates(
        "{'v':1,'namespace':'shop','cache':'c','key':'a','keys':null,'all':false}", "a");
    assertInvalidates("{'cache':'c','key':1,'kind':'lock','term':5,'row':{'key':[2,{}]}}", "1");
  }

  @Test
  void deliversAnOutsidersManyKeysInSmallEvents() throws IOException {
    assertThat(decode("{'cache':'c','keys':[" + "1,".repeat(2_499) + "1]}"))
        .map(event -> event.changes().size())
        .containsExactly(1_000, 1_000, 500);
  }

  @Test
  void ignoresUnknownFields() throws IOException {
    assertInvalidates("{'events':[{'new':[1],'changes':[{'cache':'c','key':'a','x':{}}]}]}", "a");
  }

  @ParameterizedTest
  @ValueSource(strings = {"'key':'a','owner':1", "'keys':['a','b']", "'all':true", "'tags':['t']"})
  void anUnknownKindClearsItsCacheAndSparesTheOtherChanges(String target) throws IOException {
    String changes = "{'cache':'c'," + target + ",'kind':'melt'},{'cache':'d','key':'a'}";

    assertThat(decode("{'events':[{'changes':[" + changes + "]}]}").get(0).changes())
        .containsExactly(
            new Change(Kind.INVALIDATE, "c", null), new Change(Kind.INVALIDATE, "d", "a"));
  }

  @Test
  void ignoresAnotherNamespace() throws IOException {
    assertThat(decode("{'cache':'c','all':true,'namespace':'blog'}")).isEmpty();
    assertThat(decode("{'namespace':'blog','v':2}")).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "null",
        "[]",
        "{}",
        "{'cache':'c','key':1",
        "{'cache':'c','key':1}{}",
        "{'cache':'c'}",
        "{'cache':'c','key':null}",
        "{'cache':'c','keys':[]}",
        "{'cache':'c','keys':[null]}",
        "{'cache':'c','all':false}",
        "{'cache':'c','all':'true'}",
        "{'cache':'c','all':true,'key':1}",
        "{'key':1}",
        "{'cache':1,'key':1}",
        "{'cache':'c','key':1.0}",
        "{'cache':'c','key':{'id':1}}",
        "{'cache':'c','cache':'d','key':1}",
        "{'cache':'c','key':'\\ud800'}",
        "{'cache':'\\udc00','key':1}",
        "{'v':2,'cache':'c','key':1}",
        "{'events':[]}",
        "{'events':[{}]}",
        "{'events':[",
      })
  void refusesAMalformedRecord(String json) {
    assertThatIOException().isThrownBy(() -> decode(json));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "'shard':-1",
        "'shard':4294967296",
        "'term':-1",
        "'term':281474976710656",
        "'term':1.5",
        "'term':1,'number':281474976710656",
        "'term':1,'number':-1",
        "'at':99999999999999999999",
      })
  void refusesANumberOutOfRange(String fields) {
    assertThatIOException()
        .isThrownBy(
            () -> decode("{'events':[{" + fields + ",'changes':[{'cache':'c','key':1}]}]}"));
  }

  @Test
  void countsLimitsInUtf8Bytes() throws IOException {
    String key = "é".repeat(Change.MAX_KEY_BYTES / 2);
    assertInvalidates("{'cache':'c','key':'" + key + "'}", key);
    assertThatIOException().isThrownBy(() -> decode("{'cache':'c','key':'" + key + "x'}"));
    assertThatIOException().isThrownBy(() -> decode("{'cache':'" + "é".repeat(257) + "','key':1}"));
    assertThatIOException()
        .isThrownBy(() -> decode("{'cache':'c','key':1}" + " ".repeat(1_000_000)));
    assertThatIOException().isThrownBy(() -> decode("{'x':" + "[".repeat(100_000)));
  }

  @Test
  void readsOnlyUtf8() {
    byte[] overlong = bytes("{'cache':'c','key':'xx'}");
    overlong[20] = (byte) 0xC0;
    overlong[21] = (byte) 0xB1;
    for (byte[] record : List.of(overlong, "{\"cache\":\"c\",\"key\":1}".getBytes(UTF_16))) {
      assertThatIOException().isThrownBy(() -> EventDecoder.decode(record, "shop"));
    }
  }

  @Test
  void writesNothingThatWouldSpoilASharedRecord() {
    for (String key : List.of("\ud800", "k".repeat(Change.MAX_KEY_BYTES + 1))) {
      assertThatIllegalArgumentException()
          .isThrownBy(() -> Target.encode(List.of(Node.invalidation(key))));
    }
  }

  @Test
  void anyEventsSurviveTheRoundTrip() throws IOException {
    Random random = new Random(1);
    for (int i = 0; i < 2_000; i++) {
      List<Event> events =
          Stream.generate(() -> anyEvent(random)).limit(1 + random.nextInt(3)).toList();
      assertThat(EventDecoder.decode(Target.encode(events), "shop")).isEqualTo(events);
    }
  }

  @Test
  void damagedRecordsAreReadOrRefused() throws IOException {
    Random random = new Random(2);
    for (int i = 0; i < 10_000; i++) {
      byte[] record = bytes(GOLDEN);
      for (int edits = 1 + random.nextInt(3); edits > 0; edits--) {
        record[random.nextInt(record.length)] =
            random.nextBoolean() ? record[random.nextInt(record.length)] : (byte) random.nextInt();
      }
      Target.fuzzerTestOneInput(record);
    }
  }

  @Test
  void survivesJazzerInASmallHeap(@TempDir Path directory) throws Exception {
    Path corpus = Files.createDirectory(directory.resolve("corpus"));
    Files.write(corpus.resolve("ours"), bytes(GOLDEN));
    Files.write(corpus.resolve("outside"), bytes("{'cache':'c','keys':[1,'\\u00e9'],'x':[{}]}"));
    // Jazzer scans its whole class path, so that holds only what the decoder needs.
    String classPath =
        Stream.of(
                Jazzer.class,
                FuzzedDataProvider.class,
                Target.class,
                EventDecoder.class,
                Event.class,
                JsonFactory.class,
                Utf8.class)
            .map(
                type ->
                    URI.create(type.getProtectionDomain().getCodeSource().getLocation().toString()))
            .map(location -> Path.of(location).toString())
            .collect(Collectors.joining(File.pathSeparator));
    Path output = directory.resolve("output");
    Process jazzer =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx96m",
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-cp",
                classPath,
                Jazzer.class.getName(),
                "--target_class=" + Target.class.getName(),
                "--instrumentation_includes=io.tieredcache.kafka.**:com.fasterxml.jackson.core.json.**",
                "-seed=1",
                "-runs=" + Integer.getInteger("fuzz.runs", 20_000),
                corpus.toString())
            .directory(directory.toFile())
            .redirectErrorStream(true)
            .redirectOutput(output.toFile())
            .start();
    try {
      int exitCode = jazzer.waitFor();
      assertThat(Files.readString(output, ISO_8859_1)).containsPattern("Done \\d+ runs");
      assertThat(exitCode).isZero();
    } finally {
      jazzer.destroyForcibly();
    }
  }

  /** The decoder's property: a record is refused, or its events can be written and read again. */
  public static final class Target {
    private Target() {}

    public static void fuzzerTestOneInput(byte[] record) throws IOException {
      List<Event> events;
      try {
        events = EventDecoder.decode(record, "shop");
      } catch (IOException refused) {
        return;
      }
      if (!events.isEmpty() && !EventDecoder.decode(encode(events), "shop").equals(events)) {
        throw new AssertionError("Changed on the way: " + events);
      }
    }

    static byte[] encode(List<Event> events) {
      EventEncoder encoder = new EventEncoder("shop");
      return encoder.join(
          events.stream().flatMap(event -> encoder.encode(event).stream()).toList());
    }
  }

  private static Event anyEvent(Random random) {
    long term = random.nextBoolean() ? 0 : random.nextLong(1, 1L << 48);
    long number = term == 0 ? random.nextLong() : random.nextLong(1L << 48);
    List<Change> changes =
        Stream.generate(() -> anyChange(random)).limit(1 + random.nextInt(8)).toList();
    return new Event(random.nextInt(16), term, number, random.nextLong(), changes);
  }

  private static Change anyChange(Random random) {
    List<Kind> kinds = List.of(Kind.values());
    Kind kind = kinds.get(random.nextInt(kinds.size()));
    String cache = random.nextInt(4) == 0 ? anyText(random) : "products";
    String key = random.nextInt(8) == 0 ? null : anyText(random);
    return kind == Kind.LOCK || kind == Kind.UNLOCK
        ? new Change(kind, cache, key, random.nextInt(3) - 1, random.nextInt(2))
        : new Change(kind, cache, key);
  }

  private static String anyText(Random random) {
    StringBuilder text = new StringBuilder();
    random
        .ints(random.nextInt(12), 0, random.nextBoolean() ? 128 : Character.MAX_CODE_POINT)
        .filter(point -> Character.getType(point) != Character.SURROGATE)
        .forEach(text::appendCodePoint);
    return text.toString();
  }

  private static void assertInvalidates(String json, String... keys) throws IOException {
    List<Change> changes =
        Stream.of(keys).map(key -> new Change(Kind.INVALIDATE, "c", key)).toList();
    assertThat(decode(json)).containsExactly(new Event(0, 0, 0, 0, changes));
  }

  private static List<Event> decode(String json) throws IOException {
    return EventDecoder.decode(bytes(json), "shop");
  }

  private static byte[] bytes(String json) {
    return json.replace('\'', '"').getBytes(UTF_8);
  }
}
