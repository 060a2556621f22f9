package io.tieredcache.internal.codec;

import static io.tieredcache.internal.codec.Descriptions.describe;
import static io.tieredcache.internal.codec.Samples.NOTHING;
import static io.tieredcache.internal.codec.Samples.THIS_PACKAGE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.ImmutableSet;
import com.google.common.collect.ImmutableSortedSet;
import com.google.common.reflect.TypeToken;
import io.tieredcache.internal.codec.Samples.Box;
import io.tieredcache.internal.codec.Samples.Color;
import io.tieredcache.internal.codec.Samples.LineId;
import io.tieredcache.internal.codec.Samples.Node;
import io.tieredcache.internal.codec.Samples.Nothing;
import io.tieredcache.internal.codec.Samples.Params;
import io.tieredcache.internal.codec.Samples.Product;
import io.tieredcache.internal.types.AllowedClasses;
import io.tieredcache.internal.types.Immutability;
import io.tieredcache.internal.value.DefaultValueCodec;
import java.io.File;
import java.io.Serializable;
import java.lang.reflect.Proxy;
import java.lang.reflect.Type;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.MathContext;
import java.net.InetAddress;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.sql.Time;
import java.sql.Timestamp;
import java.time.DayOfWeek;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.MonthDay;
import java.time.OffsetDateTime;
import java.time.OffsetTime;
import java.time.Period;
import java.time.Year;
import java.time.YearMonth;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.chrono.JapaneseDate;
import java.util.AbstractMap;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collections;
import java.util.Comparator;
import java.util.Currency;
import java.util.Date;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.GregorianCalendar;
import java.util.HashMap;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.LinkedList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TimeZone;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.UUID;
import java.util.Vector;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

@SuppressWarnings({"JavaUtilDate", "JdkObsolete"})
class DefaultValueCodecTest {
  private static final DefaultValueCodec<Object> WRITER = codec(Object.class, THIS_PACKAGE);
  private static final DefaultValueCodec<Object> READER = codec(Object.class, THIS_PACKAGE);

  static Stream<Box> values() {
    ZonedDateTime overlap = ZonedDateTime.of(2024, 10, 27, 2, 30, 0, 1, ZoneId.of("Europe/Paris"));
    TreeSet<String> caseless = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    caseless.addAll(List.of("a", "B"));
    TreeMap<String, Integer> reversed = new TreeMap<>(Comparator.reverseOrder());
    reversed.putAll(Map.of("a", 1, "b", 2));
    return Stream.of(
            "",
            "\ud800 é 😀 \uffff",
            'c',
            (byte) 1,
            (short) 1,
            1,
            Long.MIN_VALUE,
            -0.0,
            Float.NaN,
            new BigDecimal("1.500"),
            new BigDecimal("-1E+400"),
            BigInteger.TEN.pow(50),
            MathContext.DECIMAL64,
            new UUID(1, 2),
            URI.create("urn:a:b"),
            InetAddress.getLoopbackAddress(),
            StandardCharsets.UTF_8,
            Currency.getInstance("EUR"),
            Locale.forLanguageTag("zh-Hant-TW-u-nu-hanidec"),
            new Locale("no", "NO", "NY"),
            new Locale("ja", "JP", "JP"),
            Locale.ROOT,
            overlap.withEarlierOffsetAtOverlap(),
            overlap.withLaterOffsetAtOverlap(),
            Instant.MIN,
            Instant.MAX,
            LocalDate.MAX,
            LocalTime.MAX,
            LocalDateTime.MIN,
            OffsetDateTime.MAX,
            OffsetTime.MAX,
            Duration.ofNanos(-1),
            Period.of(1, -2, 3),
            Year.of(-5),
            YearMonth.of(2024, 2),
            MonthDay.of(2, 29),
            ZoneId.of("UTC"),
            ZoneOffset.ofHours(2),
            JapaneseDate.of(2024, 1, 1),
            DayOfWeek.MONDAY,
            new Date(-1),
            new java.sql.Date(5),
            new Time(5),
            Timestamp.from(Instant.ofEpochSecond(-5, 123_456_789)),
            GregorianCalendar.from(overlap),
            TimeZone.getTimeZone("Europe/Paris"),
            BitSet.valueOf(new long[] {5}),
            Optional.of(Color.GREEN),
            Optional.empty(),
            OptionalLong.of(1),
            Color.RED,
            Color.GREEN,
            List.of(),
            List.of(1),
            List.of(1, "a", 2L),
            Stream.of("a", null).toList(),
            Set.of(1, 2, 3),
            Map.of("a", List.of(1), "b", List.of()),
            Map.entry("a", 1),
            new AbstractMap.SimpleEntry<>("a", null),
            Arrays.asList("a", null),
            Collections.emptyList(),
            Collections.singletonMap(null, null),
            Collections.nCopies(3, "a"),
            Collections.unmodifiableList(new ArrayList<>(List.of(1))),
            Collections.synchronizedMap(new HashMap<>(Map.of(1, 2))),
            new ArrayList<>(List.of(1, 2, 3)).subList(1, 2),
            new LinkedList<>(List.of(1)),
            new Vector<>(List.of(1)),
            new CopyOnWriteArrayList<>(List.of(1)),
            new HashSet<>(List.of(Color.GREEN)),
            new LinkedHashMap<>(Map.of(1, 2)),
            new ConcurrentHashMap<>(Map.of(1, 2)),
            caseless,
            reversed,
            EnumSet.of(Color.GREEN),
            EnumSet.noneOf(Color.class),
            new EnumMap<>(Map.of(Color.GREEN, 1)),
            new EnumMap<Color, Integer>(Color.class),
            ImmutableList.of(1, 2),
            ImmutableSet.of(1),
            ImmutableSortedSet.of(1, 2),
            ImmutableMap.of(1, 2, 3, 4),
            new int[][] {{1}, null},
            new Serializable[] {1L, null, new byte[] {1}},
            new Color[] {Color.GREEN},
            Product.sample(),
            new LineId(null, 1),
            new Params("a", 1),
            new Money(5))
        .map(Box::new);
  }

  @ParameterizedTest
  @MethodSource("values")
  void anotherNodeReadsAnEqualValueOfTheSameClass(Box box) {
    for (Object value : List.of(box.content(), new Object[] {box.content(), box.content()})) {
      Object copy = read(READER, WRITER.encode(value));

      assertThat(copy).isEqualTo(value).hasSameClassAs(value);
      assertThat(Immutability.isDeeplyImmutable(copy))
          .isEqualTo(Immutability.isDeeplyImmutable(value));
    }
  }

  @Test
  void declaredTypesNeedNoSetting() {
    Type products = new TypeToken<Map<String, List<Product>>>() {}.getType();
    Object value = Map.of("a", List.of(Product.sample()));

    assertThat(copy(value, products, NOTHING)).isEqualTo(value);
    assertThat(copy(Color.GREEN, Color.class, NOTHING)).isSameAs(Color.GREEN);
    assertThat(copy(5L, long.class, NOTHING)).isEqualTo(5L);
    assertThat(copy(new Money(5), Money.class, NOTHING)).isEqualTo(new Money(5));
    assertThat(copy(new Params(1), Params.class, NOTHING)).hasSameHashCodeAs(new Params(1));
    assertThat(copy(new Product[] {Product.sample()}, Product[].class, NOTHING))
        .isEqualTo(new Product[] {Product.sample()});
  }

  @Test
  void subtypesAndTheirFieldsNeedNoSetting() {
    Offer offer = new Bundle(List.of(Product.sample()));

    assertThat(copy(offer, Offer.class, NOTHING)).isEqualTo(offer);
  }

  @Test
  void anAllowedClassBringsWhatItsFieldsDeclare() {
    AllowedClasses allowed = AllowedClasses.of(Samples.LOADER, List.of(), List.of(Product.class));

    assertThat(copy(Product.sample(), Object.class, allowed)).isEqualTo(Product.sample());
  }

  @Test
  void singletonsKeepTheirIdentity() {
    Object[] state = {Samples.UNFETCHED, Nothing.INSTANCE, Samples.UNFETCHED, Nothing.INSTANCE};

    assertThat((Object[]) copy(state, Object.class, THIS_PACKAGE)).containsExactly(state);
    assertThat(copy(Nothing.INSTANCE, Nothing.class, NOTHING)).isSameAs(Nothing.INSTANCE);
  }

  @Test
  void aCycleThroughOrdinaryClassesSurvives() {
    Node node = new Node();
    node.next = new Box(List.of(node));

    Node copy = (Node) copy(node, Node.class, THIS_PACKAGE);

    assertThat(copy).isNotSameAs(node);
    assertThat(copy.next).isEqualTo(new Box(List.of(copy)));
  }

  @Test
  void aCycleBackToARecordOrImmutableListSurvivesIfItPassesABean() {
    Node node = new Node();
    node.next = List.of(new Box(node));

    List<?> copy = (List<?>) copy(node.next, Object.class, THIS_PACKAGE);

    assertThat(((Node) ((Box) copy.get(0)).content()).next).isSameAs(copy);
  }

  @Test
  void aCycleOfRecordsAndListsAloneIsRefused() {
    List<Object> list = new ArrayList<>();
    list.add(new Box(list));

    assertRefused(WRITER, list.get(0), "cycle");
  }

  @ParameterizedTest
  @MethodSource("undeclared")
  void anUndeclaredClassIsReadOnlyByANodeThatHasStoredIt(Box box) {
    Object value = box.content();
    byte[] bytes = codec(Object.class, NOTHING).encode(value);

    for (Class<?> declared : List.of(Object.class, Serializable.class)) {
      assertThatIllegalArgumentException()
          .isThrownBy(() -> read(codec(declared, NOTHING), bytes))
          .withMessageContaining("allowPackages");
    }
    DefaultValueCodec<Object> learner = codec(Object.class, NOTHING);
    learner.encode(value);
    assertThat(read(learner, bytes)).hasSameClassAs(value);
  }

  @Test
  void aStoredClassAdmitsNoOtherOfItsKind() {
    DefaultValueCodec<Object> learner = codec(Object.class, NOTHING);
    learner.encode(new Shelf(null));

    assertThatIllegalArgumentException()
        .isThrownBy(() -> read(learner, WRITER.encode(new Shelf(new Bundle(List.of())))))
        .withMessageContaining("Bundle");
  }

  @Test
  void aTypeThatIsDeclaredLaterIsReadUnderTheSameFormat() {
    DefaultValueCodec<Object> reader = codec(Object.class, NOTHING);
    Object value = List.of(new Bundle(List.of(Product.sample())));

    reader.declare(new TypeToken<List<? extends Offer>>() {}.getType());

    assertThat(read(reader, WRITER.encode(value))).isEqualTo(value);
    assertThat(reader.format()).isEqualTo(WRITER.format());
  }

  @Test
  void aDeclaredClassIsReadThroughItsSerializationProxy() throws Exception {
    JsonNode tree = new ObjectMapper().readTree("{\"a\":[1,null]}");
    Object message = com.google.protobuf.Duration.newBuilder().setNanos(7).build();

    assertThat(copy(tree, JsonNode.class, NOTHING)).isEqualTo(tree);
    assertThat(copy(message, message.getClass(), NOTHING)).isEqualTo(message);
  }

  @Test
  void theJdksValueTypesNeedNoSettingInEitherFormat() {
    List<Object> jdk =
        values()
            .map(Box::content)
            .filter(
                value ->
                    !describe(value).contains("tieredcache")
                        && !(value instanceof EnumSet || value instanceof EnumMap))
            .toList();

    assertThat(describe(copy(jdk, Object.class, NOTHING))).isEqualTo(describe(jdk));
  }

  static Stream<Box> undeclared() {
    return Stream.of(
            Product.sample(),
            Color.RED,
            EnumSet.of(Color.RED),
            List.of(Nothing.INSTANCE),
            new Product[0],
            new Money(1),
            new File("a"),
            new IllegalStateException())
        .map(Box::new);
  }

  @Test
  void aCycleThatWouldCorruptASetIsRefused() {
    Set<Object> children = new HashSet<>();
    Object[] parent = {children, "name"};
    children.add(new Child(parent));

    assertRefused(WRITER, parent, "hashCode");
  }

  @Test
  void whatJavaCannotSerializeIsRefusedWithARemedy() {
    assertRefused(WRITER, new Box(new HashMap<>().values()), "Copy the view");
    assertRefused(WRITER, new Box(Thread.currentThread()), "java.lang.Thread is not Serializable");
  }

  @Test
  void aPackageDoesNotCoverItsNamesakes() {
    AllowedClasses allowed = AllowedClasses.of(Samples.LOADER, List.of("io.tiered"), List.of());

    assertThatIllegalArgumentException()
        .isThrownBy(() -> copy(Product.sample(), Object.class, allowed))
        .withMessageContaining("allowPackages");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> AllowedClasses.of(Samples.LOADER, List.of("com.*"), List.of()))
        .withMessageContainingAll("allowPackages", "com.*");
  }

  @Test
  void codeIsRefusedEvenFromAnAllowedPackage() {
    Runnable lambda = () -> {};
    Object proxy =
        Proxy.newProxyInstance(Samples.LOADER, new Class<?>[] {Offer.class}, (p, m, a) -> null);

    for (Object code : List.of(lambda, proxy)) {
      assertRefused(WRITER, new Box(code), "not data");
    }
  }

  @Test
  void depthIsLimitedWhenWriting() {
    for (int length : List.of(150, 199, 200, 201, 290)) {
      assertThat(describe(copy(chain(length), Node.class, NOTHING)))
          .isEqualTo(describe(chain(length)));
    }
    assertRefused(WRITER, chain(400), "too deep");
    assertRefused(WRITER, chain(100_000), "too deep");
  }

  @Test
  void aValueOfAnotherTypeIsNotRead() {
    byte[] bytes = WRITER.encode("text");

    assertThatIllegalArgumentException().isThrownBy(() -> read(codec(Long.class, NOTHING), bytes));
  }

  @Test
  void stringsAndBytesAreStoredAsTheyAre() {
    byte[] bytes = {1, 2};

    assertThat(codec(String.class, NOTHING).encode("é😀"))
        .asString(StandardCharsets.UTF_8)
        .isEqualTo("é😀");
    assertThat(copy("\udc00\ud800\uffff0041", String.class, NOTHING))
        .isEqualTo("\udc00\ud800\uffff0041");
    assertThat(codec(byte[].class, NOTHING).encode(bytes)).isEqualTo(bytes).isNotSameAs(bytes);
    assertThat(copy(bytes, byte[].class, NOTHING)).isEqualTo(bytes);
  }

  @Test
  void theStoredFormatIsStable() {
    DefaultValueCodec<Object> codec = codec(Product.class, NOTHING);
    String golden =
        "ee68e781001b0002737a0254000000ff14475245454eff186b6574746c65006f02040207c600ce020c04610462";

    assertThat(codec.format() + " " + HexFormat.of().formatHex(codec.encode(Product.sample())))
        .isEqualTo("fory/1/542ef1a4b06299b1 " + golden);
    assertThat(read(codec, HexFormat.of().parseHex(golden))).isEqualTo(Product.sample());
    assertThat(codec(String.class, NOTHING).format()).isEqualTo("text/1");
    assertThat(codec(byte[].class, NOTHING).format()).isEqualTo("bytes/1");
  }

  @Test
  void threadsShareACodec() {
    assertThat(IntStream.range(0, 2_000).parallel())
        .allMatch(i -> read(WRITER, WRITER.encode(new LineId("a", i))).equals(new LineId("a", i)));
  }

  private static Node chain(int length) {
    Node head = null;
    for (int i = 0; i < length; i++) {
      Node node = new Node();
      node.next = head;
      head = node;
    }
    return head;
  }

  private static void assertRefused(DefaultValueCodec<Object> codec, Object value, String reason) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> codec.encode(value))
        .withMessageContaining(reason);
  }

  private static Object copy(Object value, Type declared, AllowedClasses allowed) {
    return read(codec(declared, allowed), codec(declared, allowed).encode(value));
  }

  /** Reads from the middle of a larger array, as the engine does. */
  static Object read(DefaultValueCodec<Object> codec, byte[] bytes) {
    byte[] record = new byte[bytes.length + 7];
    System.arraycopy(bytes, 0, record, 3, bytes.length);
    return codec.decode(record, 3, bytes.length);
  }

  static DefaultValueCodec<Object> codec(Type declared, AllowedClasses allowed) {
    return DefaultValueCodec.of(declared, allowed);
  }

  @SuppressWarnings("ArrayRecordComponent")
  record Child(Object[] parent) {
    @Override
    public boolean equals(Object other) {
      return this == other;
    }

    @Override
    public int hashCode() {
      return String.valueOf(parent[1]).hashCode();
    }
  }

  interface Offer {}

  record Shelf(Offer offer) {}

  record Bundle(List<Product> products) implements Offer {}

  /** Written through a serialization proxy. */
  record Money(long cents) implements Serializable {
    private Object writeReplace() {
      return new Written(Long.toString(cents));
    }

    private record Written(String cents) implements Serializable {
      private Object readResolve() {
        return new Money(Long.parseLong(cents));
      }
    }
  }
}
