package io.tieredcache.internal.codec;

import static io.tieredcache.internal.codec.Samples.NOTHING;
import static io.tieredcache.internal.codec.Samples.THIS_PACKAGE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import com.google.common.hash.Hashing;
import com.google.common.net.InetAddresses;
import io.tieredcache.internal.codec.Samples.Box;
import io.tieredcache.internal.codec.Samples.Color;
import io.tieredcache.internal.codec.Samples.EntityKey;
import io.tieredcache.internal.codec.Samples.LineId;
import io.tieredcache.internal.codec.Samples.OrderKey;
import io.tieredcache.internal.codec.Samples.Params;
import io.tieredcache.internal.codec.Samples.Product;
import io.tieredcache.internal.key.KeyCodec;
import io.tieredcache.internal.value.DefaultValueCodec;
import io.tieredcache.spi.Change;
import java.io.File;
import java.lang.reflect.Method;
import java.math.BigDecimal;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.sql.Timestamp;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.Month;
import java.time.MonthDay;
import java.time.OffsetDateTime;
import java.time.OffsetTime;
import java.time.Period;
import java.time.Year;
import java.time.YearMonth;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collections;
import java.util.Currency;
import java.util.Date;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.TimeZone;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

@SuppressWarnings({"JavaUtilDate", "JdkObsolete"})
class KeyCodecTest {
  private static final String SAMPLES = Samples.class.getName();

  private final KeyCodec<Object> open = KeyCodec.of(Object.class, NOTHING);

  /** Version 1 of the stored format. */
  static Stream<Arguments> golden() {
    ZonedDateTime overlap = ZonedDateTime.of(2024, 10, 27, 2, 30, 0, 0, ZoneId.of("Europe/Paris"));
    return Stream.of(
        declared("a \"b\" é😀", "a \"b\" é😀"),
        declared("", ""),
        declared("\ud800\uffff", "\uffffd800\uffffffff"),
        declared(-42L, "-42"),
        declared(7, "7"),
        declared(true, "true"),
        declared(',', ","),
        declared(0.1, "0.1"),
        declared(0.1f, "0.1"),
        declared(100.0, "100"),
        declared(Double.valueOf("2e23"), "2E+23"),
        declared(0.1 + 0.2, "0.30000000000000004"),
        declared(-0.0, "-0"),
        declared(Double.NaN, "NaN"),
        declared(new BigDecimal("1.50"), "1.50"),
        declared(new UUID(1, 2), "00000000-0000-0001-0000-000000000002"),
        declared(Currency.getInstance("EUR"), "EUR"),
        declared(Locale.forLanguageTag("zh-Hant-TW"), "zh-Hant-TW"),
        declared(Instant.ofEpochSecond(1, 5), "1970-01-01T00:00:01.000000005Z"),
        declared(Duration.ofMillis(-500), "PT-0.5S"),
        declared(Period.ofMonths(14), "P14M"),
        declared(LocalDate.of(2024, 2, 29), "2024-02-29"),
        declared(LocalTime.NOON, "12:00"),
        declared(LocalDateTime.of(2024, 1, 1, 0, 0), "2024-01-01T00:00"),
        declared(OffsetTime.MIN, "00:00+18:00"),
        declared(OffsetDateTime.MIN, "-999999999-01-01T00:00+18:00"),
        declared(overlap.withLaterOffsetAtOverlap(), "2024-10-27T02:30+01:00[Europe/Paris]"),
        declared(Year.of(5), "5"),
        declared(YearMonth.of(10_000, 1), "+10000-01"),
        declared(MonthDay.of(2, 29), "--02-29"),
        declared(ZoneOffset.UTC, "Z"),
        declared(new Date(1), "1970-01-01T00:00:00.001Z"),
        declared(new java.sql.Date(1), "1970-01-01T00:00:00.001Z"),
        declared(new Timestamp(-1), "1969-12-31T23:59:59.999Z"),
        declared(new LineId(null, 1), "(line=1,order=null)"),
        declared(new Params("a", new int[] {1}), "(params=[\"a\",intArray(1)])"),
        declared(
            new OrderKey("a\"\\", 1, Color.GREEN, List.of(1, 2)),
            "(color=GREEN,id=1,lines=[1,2],tenant=\"a\\\"\\\\\")"),
        declared(
            URI.create("HTTP://u@Shop.Example:080/a%2fB?Q#f"),
            "http://u@shop.example:80/a%2FB?Q#f"),
        declared(URI.create("file:///a"), "file:/a"),
        declared(URI.create("file:////a"), "file:////a"),
        declared(URI.create("URN:a:B"), "urn:a:B"),
        declared(URI.create("//not_a_host/A"), "//not_a_host/A"),
        declared(new File("a"), "a"),
        declared(BitSet.valueOf(new long[] {258}), "0201"),
        declared(InetSocketAddress.createUnresolved("Shop", 80), "?shop:80"),
        declared(new InetSocketAddress(InetAddresses.forString("::1"), 80), "0:0:0:0:0:0:0:1:80"),
        declared(int[].class, "Class(\"[I\")"),
        arguments(InetAddress.class, InetAddresses.forString("127.0.0.1"), "127.0.0.1"),
        arguments(Path.class, Path.of("a"), "a"),
        arguments(Charset.class, UTF_8, "UTF-8"),
        arguments(TimeZone.class, TimeZone.getTimeZone("Asia/Tokyo"), "Asia/Tokyo"),
        arguments(ByteBuffer.class, ByteBuffer.wrap(new byte[] {1, 2, 3}, 1, 1), "02"),
        undeclared(Path.of("a b"), "Path(\"a b\")"),
        undeclared(List.of(String.class), "[Class(java.lang.String)]"),
        undeclared(Map.entry("a", 1), "Entry(\"a\"=Integer(1))"),
        arguments(ZoneId.class, ZoneId.of("UTC"), "UTC"),
        arguments(Color.class, Color.GREEN, "GREEN"),
        arguments(long.class, 1L, "1"),
        undeclared("1", "\"1\""),
        undeclared(1, "Integer(1)"),
        undeclared(1L, "Long(1)"),
        undeclared(Color.GREEN, SAMPLES + "$Color(GREEN)"),
        undeclared(new Box(null), SAMPLES + "$Box(content=null)"),
        undeclared(Optional.of("a"), "Optional(\"a\")"),
        undeclared(Arrays.asList("null", null), "[\"null\",null]"),
        undeclared(Set.of("b", "a", Set.of()), "{\"a\",\"b\",{}}"),
        undeclared(Map.of("b", 1, "a", 'x'), "Map(\"a\"=Character(x),\"b\"=Integer(1))"));
  }

  static Stream<Box> keys() {
    return golden().map(row -> new Box(row.get()[1]));
  }

  @ParameterizedTest
  @MethodSource("golden")
  void theTextIsStable(Class<Object> type, Object key, String text) {
    assertThat(KeyCodec.of(type, NOTHING).encode(key)).isEqualTo(text);
    assertThat(KeyCodec.of(type, THIS_PACKAGE).decode(text)).isEqualTo(key).hasSameHashCodeAs(key);
    assertThat(open.decode(open.encode(key))).isEqualTo(key);
  }

  @Test
  void keysAreEqualExactlyWhenTheirTextsAre() {
    Random random = new Random(1);
    Map<Object, String> texts = new HashMap<>();
    Map<String, Object> keys = new HashMap<>();
    for (int i = 0; i < 10_000; i++) {
      Object key = randomKey(random, 3);
      String text = open.encode(key);

      assertThat(new String(text.getBytes(UTF_8), UTF_8)).isEqualTo(text);
      assertThat(open.decode(text)).isEqualTo(key);
      assertThat(open.defensiveCopy(key, text)).isEqualTo(key);
      assertThat(texts.computeIfAbsent(key, unused -> text)).isEqualTo(text);
      assertThat(keys.computeIfAbsent(text, unused -> key)).isEqualTo(key);
    }
  }

  @Test
  void textsAndFormatsAreEqualInAJvmWithOtherIdentityHashes(@TempDir Path directory)
      throws Exception {
    String output =
        ChildJvm.run(
            directory,
            "-XX:+UnlockExperimentalVMOptions",
            "-XX:hashCode=3",
            OtherJvm.class.getName());

    assertThat(output)
        .contains(OtherJvm.describe())
        .doesNotContain("<" + Color.RED.hashCode() + ">");
  }

  @Test
  void aClassIsReadOnlyIfDeclaredAllowedOrWrittenHere() {
    String text = KeyCodec.of(Object.class, NOTHING).encode(new Box(1));

    assertThat(open.decode(text)).isNull();
    assertThat(KeyCodec.of(Object.class, THIS_PACKAGE).decode(text)).isEqualTo(new Box(1));
    open.encode(new Box(2));
    assertThat(open.decode(text)).isEqualTo(new Box(1));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "null",
        "a",
        "Long(01)",
        "Long(+1)",
        "Long(1) ",
        "[",
        "\"a",
        "{\"b\",\"a\"}",
        "()",
        "{\"a\",\"a\"}",
        "intArray(1)",
        "java.io.File(path=\"a\")",
        "\"\uffff0041\"",
        "\"\ud800\""
      })
  void aTextThatIsNotCanonicalIsNoKey(String text) {
    assertThat(open.decode(text)).isNull();
    assertThat(KeyCodec.of(Long.class, NOTHING).decode(text)).isNull();
  }

  @Test
  void onlyAMutableKeyIsCopied() {
    Object frozen = new Box(List.of(1));
    LineId mutable = new LineId("a", 1);

    Object owned = open.defensiveCopy(mutable, open.encode(mutable));
    mutable.line++;

    assertThat(owned).isEqualTo(new LineId("a", 1));
    assertThat(open.defensiveCopy(frozen, open.encode(frozen))).isSameAs(frozen);
  }

  @Test
  void aStoredHashCodeStaysOutOfTheText() {
    KeyCodec<EntityKey> codec = KeyCodec.of(EntityKey.class, NOTHING);
    EntityKey key = new EntityKey(new LineId("a", 1));
    String text = codec.encode(key);

    EntityKey owned = codec.defensiveCopy(key, text);

    assertThat(text).isEqualTo("(id=" + SAMPLES + "$LineId(line=1,order=\"a\"))");
    assertThat(owned).isEqualTo(key).isNotSameAs(key);
    assertThat(codec.decode(text)).isEqualTo(key).hasSameHashCodeAs(key).isNotSameAs(owned);
  }

  @Test
  void aTextBeyondTheLimitInBytesIsDigested() {
    KeyCodec<String> strings = KeyCodec.of(String.class, NOTHING);
    String longest = "é".repeat(Change.MAX_KEY_BYTES / 2);
    String digest = strings.encode(longest + "a");

    assertThat(strings.encode(longest)).isSameAs(longest);
    assertThat(digest)
        .isEqualTo("\uffffsha256:" + Hashing.sha256().hashString(longest + "a", UTF_8) + ":4097");
    assertThat(KeyCodec.lengthOf(digest)).isEqualTo(4097);
    assertThat(strings.encode(digest)).isNotEqualTo(digest);
    assertThat(strings.decode(longest + "a")).isNull();
    assertThat(strings.decode(digest)).isNull();
  }

  @Test
  void aDigestNamesItsKeyWhileACopyIsHeld() {
    List<Integer> ids = Collections.nCopies(1_000, 7);
    String digest = open.encode(ids);
    Object held = open.defensiveCopy(new ArrayList<>(ids), digest);

    ((List<?>) open.defensiveCopy(held, digest)).clear();
    System.gc();

    assertThat(open.decode(digest)).isEqualTo(ids).isEqualTo(held);
  }

  @Test
  void overloadedMethodsAreDifferentKeys() throws Exception {
    Method ofInt = String.class.getMethod("valueOf", int.class);
    String text = open.encode(new Params(ofInt, int.class));

    assertThat(text)
        .contains("Method(\"java.lang.String#valueOf(I)Ljava/lang/String;\"),Class(int)");
    assertThat(open.decode(text)).isEqualTo(new Params(ofInt, int.class));
  }

  @Test
  void aSubclassThatAddsNothingIsTheKeyThatItEquals() {
    Object first = new FirstLine();

    assertThat(open.encode(first)).isEqualTo(open.encode(new LineId("a", 1)));
    assertThat(open.defensiveCopy(first, open.encode(first))).isEqualTo(first);
    assertThat(KeyCodec.of(FirstLine.class, NOTHING).encode(new FirstLine()))
        .isEqualTo("(line=1,order=\"a\")");
  }

  @Test
  void hugeOrEndlessKeysAreRefused() {
    List<Object> endless = new ArrayList<>();
    endless.add(List.of(endless));

    for (Object key : List.of(Collections.nCopies(Integer.MAX_VALUE, 1), endless)) {
      assertThatIllegalArgumentException()
          .isThrownBy(() -> open.encode(key))
          .withMessageContaining("at most");
    }
    assertThat(open.decode("[".repeat(2_000) + "]".repeat(2_000))).isNull();
  }

  private static Object randomKey(Random random, int depth) {
    int kind = random.nextInt(depth == 0 ? 9 : 17);
    List<Object> parts =
        Stream.generate(() -> random.nextInt(6) == 0 ? null : randomKey(random, depth - 1))
            .limit(kind < 9 ? 0 : random.nextInt(3))
            .toList();
    String alphabet = "1a\"\\,=()[] \ud83d\ude00\uffff";
    String text =
        random
            .ints(random.nextInt(3), 0, alphabet.length())
            .mapToObj(index -> alphabet.substring(index, index + 1))
            .collect(Collectors.joining());
    return switch (kind) {
      case 0 -> text;
      case 1 -> alphabet.charAt(random.nextInt(alphabet.length()));
      case 2 -> random.nextInt(2);
      case 3 -> random.nextLong(2);
      case 4 -> Double.longBitsToDouble(random.nextLong() << random.nextInt(64));
      case 5 -> Float.intBitsToFloat(random.nextInt() >> random.nextInt(32));
      case 6 -> BigDecimal.valueOf(10L * random.nextInt(2), random.nextInt(-1, 2));
      case 7 -> random.nextBoolean() ? new Date(1) : new java.sql.Date(random.nextInt(2));
      case 8 -> new LineId(text, random.nextInt(2));
      case 9 -> parts;
      case 10 -> new LinkedList<>(parts);
      case 11 -> new HashSet<>(parts);
      case 12 -> Collections.singletonMap(parts, text);
      case 13 -> new Box(parts.isEmpty() ? null : parts.get(0));
      case 14 -> Optional.ofNullable(parts.isEmpty() ? null : parts.get(0));
      case 15 -> new Params(text, random.nextBoolean() ? new String[0] : new Object[0]);
      default -> new Params(parts.toArray());
    };
  }

  private static Arguments declared(Object key, String text) {
    return arguments(key.getClass(), key, text);
  }

  private static Arguments undeclared(Object key, String text) {
    return arguments(Object.class, key, text);
  }

  static final class FirstLine extends LineId {
    FirstLine() {
      super("a", 1);
    }
  }

  static final class OtherJvm {
    public static void main(String[] unused) {
      System.out.println(describe() + "<" + Color.RED.hashCode() + ">");
    }

    static String describe() {
      Object key =
          List.of(
              new Params(Color.RED),
              new EntityKey(Color.GREEN),
              new HashSet<>(List.of(Month.values())),
              Map.of(Color.RED, 1, Color.GREEN, 2));
      return KeyCodec.of(Object.class, NOTHING).encode(key)
          + DefaultValueCodec.of(Product.class, NOTHING).format();
    }
  }
}
