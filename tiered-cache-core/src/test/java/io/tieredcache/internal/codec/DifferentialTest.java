package io.tieredcache.internal.codec;

import static io.tieredcache.internal.codec.DefaultValueCodecTest.codec;
import static io.tieredcache.internal.codec.DefaultValueCodecTest.read;
import static io.tieredcache.internal.codec.Descriptions.describe;
import static io.tieredcache.internal.codec.Samples.NOTHING;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.CharMatcher;
import io.tieredcache.internal.types.AllowedClasses;
import io.tieredcache.internal.types.Reflection;
import io.tieredcache.internal.value.DefaultValueCodec;
import io.tieredcache.internal.value.ValueSurvey;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Holds the codec to what Java's serialization keeps, and more. Set {@code corpus.seed} to vary.
 */
class DifferentialTest {
  private static final long SEED = Long.getLong("corpus.seed", 1);
  private static final String JDK_MARK = "00000000fd";
  private static final HexFormat HEX = HexFormat.of();

  private final List<Object> values =
      Stream.concat(Corpus.samples().stream(), Corpus.nested(SEED, 1_000).stream()).toList();

  @Test
  void anotherJvmReadsWhatWasWritten(@TempDir Path directory) throws Exception {
    DefaultValueCodec<Object> writer = codec(Object.class, NOTHING);
    Files.write(
        directory.resolve("payloads"),
        values.stream().map(value -> HEX.formatHex(writer.encode(value))).toList());

    ChildJvm.run(
        directory, "-XX:+UnlockExperimentalVMOptions", "-XX:hashCode=3", OtherJvm.class.getName());

    List<String> read = Files.readAllLines(directory.resolve("descriptions"));
    assertThat(read).hasSameSizeAs(values);
    int keptByJava = 0;
    for (int i = 0; i < values.size(); i++) {
      assertThat(read.get(i)).isEqualTo(oneLine(values.get(i)));
      keptByJava += isKeptByJava(values.get(i)) ? 1 : 0;
    }
    // The corpus must lie on both sides of what Java's serialization can do.
    assertThat(keptByJava).isBetween(values.size() / 5, values.size() * 4 / 5);
  }

  @Test
  void theBytesDoNotDependOnWhatWasWrittenOrReadBefore() {
    DefaultValueCodec<Object> first = codec(Object.class, NOTHING);
    List<byte[]> payloads = values.stream().map(first::encode).toList();
    List<Integer> order = new ArrayList<>(IntStream.range(0, values.size()).boxed().toList());
    Collections.shuffle(order, new Random(SEED));

    DefaultValueCodec<Object> second = codec(Object.class, NOTHING);
    for (int i : order) {
      assertThat(second.encode(values.get(i)))
          .as(describe(values.get(i)))
          .isEqualTo(payloads.get(i));
      assertThat(describe(read(second, payloads.get(i)))).isEqualTo(describe(values.get(i)));
    }
  }

  @Test
  void aValueIsKeptWhenItsOwnClassIsDeclared() {
    for (Object value : Corpus.samples()) {
      if (!Reflection.isJdk(value.getClass())) {
        DefaultValueCodec<Object> codec = codec(value.getClass(), NOTHING);
        assertThat(describe(read(codec, codec.encode(value)))).isEqualTo(describe(value));
      }
    }
  }

  /** A wrong survey would only make a value slow, since a failure of Fory is made up for. */
  @Test
  void foryKeepsEveryValueThatTheSurveyVouchesFor() {
    DefaultValueCodec<Object> codec = codec(Object.class, NOTHING);
    List<Object> vouched = new ArrayList<>();
    for (Object value : values) {
      ValueSurvey survey = new ValueSurvey(value, Set.of());
      if (survey.isPlain() && !survey.isDoubtful()) {
        vouched.add(value);
        byte[] bytes = codec.encode(value);
        assertThat(HEX.formatHex(bytes)).as(describe(value)).doesNotStartWith(JDK_MARK);
      }
    }
    assertThat(HEX.formatHex(codec.encode(new BitSet()))).startsWith(JDK_MARK);
    assertThat(vouched).hasSizeGreaterThan(200).hasAtLeastOneElementOfType(Corpus.Typed.class);
  }

  private static boolean isKeptByJava(Object value) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (ObjectOutputStream out = new ObjectOutputStream(bytes)) {
      out.writeObject(value);
      out.flush();
      Object copy =
          new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject();
      return describe(copy).equals(describe(value));
    } catch (IOException | ClassNotFoundException refused) {
      return false;
    }
  }

  private static String oneLine(Object value) {
    return CharMatcher.inRange(' ', '~').negate().replaceFrom(describe(value), '?');
  }

  static final class OtherJvm {
    public static void main(String[] unused) throws Exception {
      List<String> packages = List.of("io.tieredcache", "java", "com", "kotlin", "org");
      DefaultValueCodec<Object> reader =
          DefaultValueCodec.of(
              Object.class, AllowedClasses.of(Samples.LOADER, packages, List.of()));
      List<String> descriptions = new ArrayList<>();
      for (String line : Files.readAllLines(Path.of("payloads"))) {
        byte[] bytes = HEX.parseHex(line);
        descriptions.add(oneLine(reader.decode(bytes, 0, bytes.length)));
      }
      Files.write(Path.of("descriptions"), descriptions);
    }
  }
}
