package io.tieredcache.internal.codec;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.google.common.collect.ImmutableBiMap;
import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableListMultimap;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.ImmutableMultiset;
import com.google.common.collect.ImmutableSet;
import com.google.common.collect.ImmutableSortedMap;
import com.google.common.collect.ImmutableTable;
import com.google.common.collect.LinkedHashMultimap;
import com.google.common.collect.Range;
import com.google.protobuf.ByteString;
import com.google.protobuf.BytesValue;
import io.tieredcache.internal.codec.Samples.Box;
import io.tieredcache.internal.codec.Samples.Color;
import io.tieredcache.internal.codec.Samples.Node;
import io.tieredcache.internal.codec.Samples.Product;
import java.io.Externalizable;
import java.io.File;
import java.io.IOException;
import java.io.ObjectInput;
import java.io.ObjectOutput;
import java.io.Serializable;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.ZonedDateTime;
import java.util.AbstractList;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Calendar;
import java.util.Collections;
import java.util.Comparator;
import java.util.Date;
import java.util.EnumSet;
import java.util.GregorianCalendar;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Hashtable;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.LinkedList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.PriorityQueue;
import java.util.Properties;
import java.util.Random;
import java.util.Set;
import java.util.SimpleTimeZone;
import java.util.TimeZone;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.Vector;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.CopyOnWriteArraySet;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BinaryOperator;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import kotlin.Pair;
import kotlin.Unit;
import kotlin.collections.CollectionsKt;
import kotlin.collections.MapsKt;
import kotlin.collections.SetsKt;
import kotlin.text.Regex;
import org.springframework.security.core.userdetails.User;
import org.springframework.util.LinkedCaseInsensitiveMap;
import org.springframework.util.LinkedMultiValueMap;

/** Values as applications and libraries make them, alone and nested in one another at random. */
@SuppressWarnings({
  "JavaUtilDate",
  "JdkObsolete",
  "serial",
  "UnusedVariable",
  "UnusedMethod",
  "IdentityHashMapUsage",
  "UnnecessaryStringBuilder"
})
final class Corpus {
  private Corpus() {}

  static List<Object> samples() {
    return Stream.of(
            DefaultValueCodecTest.values().map(Box::content), jdk(), libraries(), applications())
        .<Object>flatMap(values -> values)
        .toList();
  }

  /** Returns values that hold one another, some of them twice. */
  static List<Object> nested(long seed, int count) {
    Random random = new Random(seed);
    List<Object> samples = samples();
    return Stream.generate(() -> nested(random, samples, 1 + random.nextInt(3)))
        .limit(count)
        .toList();
  }

  private static Object nested(Random random, List<Object> samples, int depth) {
    if (depth == 0) {
      return samples.get(random.nextInt(samples.size()));
    }
    Object first = nested(random, samples, depth - 1);
    Object second = random.nextInt(4) == 0 ? first : nested(random, samples, random.nextInt(depth));
    return HOLDERS.get(random.nextInt(HOLDERS.size())).apply(first, second);
  }

  private static final List<BinaryOperator<Object>> HOLDERS =
      List.of(
          (a, b) -> new Box(a),
          (a, b) -> new Kept(a, b),
          (a, b) -> new Customer(7, a, b),
          (a, b) -> new Object[] {a, null, b},
          (a, b) -> new ArrayList<>(Arrays.asList(a, null, b)),
          (a, b) -> new ArrayDeque<>(List.of(a, b)),
          (a, b) -> Arrays.asList(a, b),
          (a, b) -> List.of(a, b, a),
          (a, b) -> Optional.of(a),
          (a, b) -> Map.entry(a, b),
          (a, b) -> Map.of("a", a, 2L, b),
          (a, b) -> new TreeMap<>(Map.of("b", a, "a", b)),
          (a, b) -> new HashSet<>(List.of(new Customer(1, a, b), new Customer(1, b, "x"))),
          (a, b) -> Collections.unmodifiableMap(ordered(null, a, "a", null, Color.GREEN, b)),
          (a, b) -> Collections.synchronizedList(new Vector<>(List.of(a, b))),
          (a, b) -> new AtomicReference<>(a),
          (a, b) -> ImmutableList.of(a, b),
          (a, b) -> ImmutableMap.of("z", a, "a", b),
          (a, b) -> ImmutableListMultimap.of("z", a, "a", b),
          (a, b) -> new Rejection(a),
          (a, b) -> family(a));

  private static Stream<Object> jdk() {
    Calendar thai = Calendar.getInstance(TimeZone.getTimeZone("UTC"), new Locale("th", "TH"));
    thai.setTimeInMillis(0);
    Map<String, Integer> recent = new LinkedHashMap<>(4, 0.75f, true);
    recent.putAll(ImmutableMap.of("b", 1, "a", 2));
    Properties defaults = new Properties();
    defaults.put("a", "1");
    return Stream.of(
        Pattern.compile("key-(?i)[a-f]+"),
        Pattern.compile("key-[a-f]+", Pattern.CASE_INSENSITIVE),
        thai,
        GregorianCalendar.from(ZonedDateTime.parse("1500-03-10T12:00Z")),
        new SimpleTimeZone(5, "custom", 2, 1, 0, 0, 9, 1, 0, 0),
        recent,
        defaults,
        ordered("z", 1, "a", 2),
        new LinkedHashSet<>(List.of("z", "a", "m")),
        Collections.unmodifiableSet(new LinkedHashSet<>(List.of("z", "a", "m"))),
        Collections.unmodifiableList(new LinkedList<>(List.of(2, 1))),
        Collections.unmodifiableCollection(ImmutableMultiset.of(2, 2)),
        Collections.singleton(1),
        Collections.singletonList(null),
        Collections.emptySet(),
        Collections.emptyMap(),
        Collections.checkedList(new ArrayList<>(), String.class),
        Set.of(1),
        Map.of(1, 2),
        Arrays.asList(Product.sample(), Product.sample()),
        List.of(1, 2, 3, 4).subList(1, 3),
        new TreeSet<>(List.of(3, 1)),
        sorted(Comparator.naturalOrder()),
        sorted(Comparator.nullsLast(Comparator.reverseOrder())),
        sorted(new ByLength()),
        sorted((Comparator<String> & Serializable) (a, b) -> b.length() - a.length()),
        new PriorityQueue<>(List.of(3, 1, 2)),
        new ConcurrentSkipListMap<>(Map.of(1, 2)),
        new CopyOnWriteArraySet<>(List.of(1)),
        new LinkedBlockingQueue<>(List.of(1)),
        new Hashtable<>(Map.of(1, 2)),
        new IdentityHashMap<>(Map.of(Color.RED, 1)),
        new AtomicBoolean(true),
        new AtomicInteger(1),
        new AtomicLong(2),
        OptionalInt.of(1),
        OptionalInt.empty(),
        OptionalDouble.of(-0.0),
        new Object(),
        new StringBuilder("a"),
        new char[] {'\ud800'},
        new double[] {Double.NaN},
        new String[][] {{"a", null}},
        Product.class,
        int[].class,
        new File("a"),
        Path.of("a"),
        ByteBuffer.wrap(new byte[] {1, 2, 3}, 1, 1).order(ByteOrder.LITTLE_ENDIAN),
        traced(new SQLException("lost", "08S01", traced(new IOException("reset")))));
  }

  private static Stream<Object> libraries() {
    Map<String, Object> row = new LinkedCaseInsensitiveMap<>(Locale.ROOT);
    row.put("NAME", "tea");
    List<Integer> built = CollectionsKt.createListBuilder();
    built.add(1);
    return Stream.of(
        ImmutableList.of(),
        ImmutableList.of(1),
        ImmutableSet.of("z", "a", "m", "b"),
        ImmutableMap.of("Mon", 1, "Tue", 2, "Wed", 3, "Thu", 4),
        ImmutableBiMap.of("z", 1, "a", 2),
        ImmutableSortedMap.<String, Integer>reverseOrder().put("a", 1).put("b", 2).buildOrThrow(),
        ImmutableTable.of(1, 2, 3),
        LinkedHashMultimap.create(ImmutableListMultimap.of("z", 1, "a", 2)),
        Range.atLeast(1),
        BytesValue.of(ByteString.copyFromUtf8("a")),
        JsonNodeFactory.instance.objectNode().put("z", 1).put("a", "b").putNull("c"),
        User.withUsername("ann").password("secret").roles("B", "A").build(),
        row,
        new LinkedMultiValueMap<>(Map.of("a", List.of(1))),
        CollectionsKt.emptyList(),
        CollectionsKt.build(built),
        SetsKt.emptySet(),
        MapsKt.emptyMap(),
        Unit.INSTANCE,
        new Pair<>(1, "a"),
        new Regex("a+"));
  }

  private static Stream<Object> applications() {
    Basket basket = new Basket();
    basket.add(20);
    Escaped labels = new Escaped();
    labels.put("k", "R&D");
    Settings cleared = new Settings();
    cleared.theme = null;
    cleared.code = new Code("A");
    return Stream.of(
        basket,
        labels,
        new Digits(),
        new Code("B"),
        List.of(new Code("C")),
        cleared,
        new Settings(),
        new Typed(),
        new Account(Suspended.INSTANCE, List.of(Level.HIGH, Level.LOW)),
        new Customer(1, null, null),
        new Compact(),
        new Interned("a"),
        new Defensive(new ArrayList<>(List.of(1))),
        family("leaf"));
  }

  private static Map<Object, Object> ordered(Object... keysAndValues) {
    Map<Object, Object> map = new LinkedHashMap<>();
    for (int i = 0; i < keysAndValues.length; i += 2) {
      map.put(keysAndValues[i], keysAndValues[i + 1]);
    }
    return map;
  }

  private static Set<String> sorted(Comparator<String> order) {
    Set<String> set = new TreeSet<>(order);
    set.addAll(List.of("ccc", "a", "Bb"));
    return set;
  }

  private static <T extends Throwable> T traced(T failure) {
    failure.setStackTrace(new StackTraceElement[] {new StackTraceElement("A", "b", "A.java", 1)});
    return failure;
  }

  /** Returns a parent whose children, in a set, refer back to it. */
  private static Member family(Object extra) {
    Member parent = new Member(1, null, extra);
    parent.children.add(new Member(2, parent, null));
    parent.children.add(new Member(3, parent, Optional.of(parent)));
    return parent;
  }

  record Kept(Object first, Object second) implements Serializable {}

  record Defensive(List<Integer> numbers) {
    Defensive {
      numbers = new ArrayList<>(numbers);
    }

    @Override
    public List<Integer> numbers() {
      return Collections.unmodifiableList(numbers);
    }
  }

  static class Entity {
    long id;
  }

  /** Java's serialization would drop its id. */
  static final class Customer extends Entity implements Serializable {
    final Object first;
    final Object second;

    Customer(long id, Object first, Object second) {
      this.id = id;
      this.first = first;
      this.second = second;
    }
  }

  static final class Member {
    final List<Integer> id;
    final Member parent;
    final Object extra;
    final Set<Member> children = new HashSet<>();

    Member(int id, Member parent, Object extra) {
      this.id = List.of(id);
      this.parent = parent;
      this.extra = extra;
    }

    @Override
    public boolean equals(Object other) {
      return other instanceof Member that && id.equals(that.id);
    }

    @Override
    public int hashCode() {
      return id.hashCode();
    }
  }

  /** Fory writes a field in another way when it knows the field's type. */
  static final class Typed {
    final Product product = Product.sample();
    final Product again = product;
    final Product[] array = {product, null};
    final List<Product> list = Arrays.asList(null, product, Product.sample());
    final Map<Product, List<Color>> map =
        new HashMap<>(Map.of(Product.sample(), List.of(Color.GREEN)));
    final Map<String, Product> byName = Map.of("a", product, "b", Product.sample());
    final Optional<Product> optional = Optional.of(product);
    final HashMap<String, Long> subclass = new LinkedHashMap<>(Map.of("a", 1L));
    final Set<Color> colors = EnumSet.of(Color.GREEN);
    final Date date = new java.sql.Timestamp(1_001);
    final Number number = new BigDecimal("1.0");
    final Entity entity = new Customer(5, 'c', (short) 1);
    final Node absent = null;
    final Long boxed = null;
    final byte small = -1;
    final float ratio = 0.1f;
    final char letter = '\uffff';
  }

  static final class Settings {
    String theme = "dark";
    Code code;
  }

  static final class Code implements Serializable {
    final String text;

    Code(String text) {
      this.text = text;
    }

    private Object readResolve() {
      return this;
    }
  }

  /** It is not {@code Serializable}, and has its say nonetheless. */
  record Interned(String text) {
    private Object writeReplace() {
      return new Written(text);
    }

    private record Written(String text) {
      private Object readResolve() {
        return new Interned(text);
      }
    }
  }

  public static final class Compact implements Externalizable {
    int number = 3;

    public Compact() {}

    @Override
    public void writeExternal(ObjectOutput out) throws IOException {
      out.writeByte(number);
    }

    @Override
    public void readExternal(ObjectInput in) throws IOException {
      number = in.readByte();
    }
  }

  static final class Rejection extends RuntimeException {
    final Object subject;

    Rejection(Object subject) {
      super("rejected", null, true, false);
      this.subject = subject;
    }
  }

  static final class Basket extends ArrayList<Integer> {
    int total;

    @Override
    public boolean add(Integer price) {
      total += price;
      return super.add(price);
    }
  }

  static final class Escaped extends HashMap<String, String> {
    @Override
    public String put(String key, String text) {
      return super.put(key, text.replace("&", "&amp;"));
    }
  }

  static final class Digits extends AbstractList<Character> {
    final String text = String.valueOf(42);

    @Override
    public Character get(int index) {
      return text.charAt(index);
    }

    @Override
    public int size() {
      return text.length();
    }
  }

  static final class ByLength implements Comparator<String> {
    @Override
    public int compare(String a, String b) {
      return a.length() - b.length();
    }
  }

  interface State {}

  /** What Kotlin makes of an object declaration. */
  static final class Suspended implements State {
    static final Suspended INSTANCE = new Suspended();
  }

  static final class Level implements State {
    static final Level LOW = new Level(1);
    static final Level HIGH = new Level(2);

    final int rank;

    private Level(int rank) {
      this.rank = rank;
    }
  }

  record Account(State state, List<Level> levels) {}
}
