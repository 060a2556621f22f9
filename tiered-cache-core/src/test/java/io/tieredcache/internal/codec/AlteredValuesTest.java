package io.tieredcache.internal.codec;

import static io.tieredcache.internal.codec.DefaultValueCodecTest.codec;
import static io.tieredcache.internal.codec.DefaultValueCodecTest.read;
import static io.tieredcache.internal.codec.Descriptions.describe;
import static io.tieredcache.internal.codec.Samples.NOTHING;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.google.common.collect.ImmutableSet;
import io.tieredcache.internal.codec.Samples.Box;
import io.tieredcache.internal.codec.Samples.LineId;
import io.tieredcache.internal.codec.Samples.Product;
import io.tieredcache.internal.value.DefaultValueCodec;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.Serializable;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import kotlin.Lazy;
import kotlin.LazyKt;
import org.junit.jupiter.api.Test;

/** Values that no serialization keeps. Each follows a harmless one of its class. */
@SuppressWarnings("serial")
class AlteredValuesTest {
  private static final String SECRET = "s3cret";

  private final DefaultValueCodec<Object> codec = codec(Object.class, NOTHING);

  @Test
  void aConstructorThatChangesItsArgumentAgain() {
    assertKept(new Html("plain"));

    assertAltered(new Html("R&D"), Html.class);
    assertAltered(new HashSet<>(List.of(new Box(new Html("R&D")))), Html.class);
    assertAltered(ImmutableSet.of(new Html("R&D"), 1), Html.class);
  }

  @Test
  void aTransientFieldThatEqualsUses() {
    assertKept(new Tenanted(null));

    assertAltered(new Tenanted(SECRET), Tenanted.class);
  }

  @Test
  void anotherTransientFieldIsLeftOut() {
    Memo memo = new Memo();
    memo.listener = () -> {};

    assertThat(((Memo) read(codec, codec.encode(memo))).listener).isNull();
  }

  @Test
  void aSerializationMethodThatLosesData() {
    assertKept(new Audited(0));
    assertKept(JsonNodeFactory.instance.arrayNode().add(1));

    assertAltered(new Audited(7), Audited.class);
    assertThatIllegalArgumentException()
        .isThrownBy(
            () ->
                codec.encode(
                    JsonNodeFactory.instance
                        .arrayNode()
                        .add(new BigDecimal("0.10000000000000000001"))))
        .withMessageContaining("altered");
  }

  @Test
  void anAccessorThatHidesItsFieldDoesNotAlterIt() {
    assertKept(new Masked(SECRET));
  }

  @Test
  void aLazyValueComesBackComputed() {
    Lazy<?> copy = (Lazy<?>) read(codec, codec.encode(LazyKt.lazy(() -> 7)));

    assertThat(copy.getValue()).isEqualTo(7);
  }

  @Test
  @SuppressWarnings("unchecked")
  void elementsOfAnotherTypeThanDeclaredAreKeptAsTheyAre() {
    assertKept(new Order(List.of(Product.sample()), List.of(new Line()), Map.of("a", 1L)));
    Object strangers = new ArrayList<>(List.of(new LineId("a", 1)));
    Object numbers = new HashMap<>(Map.of("a", 1));
    codec.encode(strangers);
    codec.encode(numbers);

    assertKept(new Order((List<Product>) strangers, List.of(), Map.of()));
    assertKept(new Order(List.of(), (List<Line>) strangers, Map.of()));
    assertKept(new Order(List.of(), List.of(), (Map<String, Long>) numbers));
  }

  @Test
  void anExceptionThatQuotesTheValueIsToldWithoutIt() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> codec.encode(new Unreadable(SECRET)))
        .withMessageContainingAll("Unreadable", "java.io.IOException", "Cache a record")
        .withMessageNotContaining(SECRET)
        .withNoCause();
  }

  private void assertKept(Object value) {
    assertThat(describe(read(codec, codec.encode(value)))).isEqualTo(describe(value));
  }

  private void assertAltered(Object value, Class<?> culprit) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> codec.encode(value))
        .withMessageContaining(culprit.getName() + " would come back altered")
        .withMessageNotContaining(SECRET);
  }

  record Html(String text) {
    Html {
      text = text.replace("&", "&amp;");
    }
  }

  record Masked(String password) {
    @Override
    public String password() {
      return "***";
    }
  }

  record Order(List<Product> products, List<Line> lines, Map<String, Long> counts) {}

  static final class Line {
    long quantity = 1;
  }

  static final class Memo {
    transient Runnable listener;
  }

  static final class Tenanted {
    final transient String tenant;

    Tenanted(String tenant) {
      this.tenant = tenant;
    }

    @Override
    public boolean equals(Object other) {
      return other instanceof Tenanted that && Objects.equals(tenant, that.tenant);
    }

    @Override
    public int hashCode() {
      return Objects.hashCode(tenant);
    }
  }

  /** It serializes itself, and so without its superclass, which its equals does not notice. */
  static final class Audited extends Corpus.Entity implements Serializable {
    Audited(long id) {
      this.id = id;
    }

    private void readObject(ObjectInputStream in) throws IOException, ClassNotFoundException {
      in.defaultReadObject();
    }

    @Override
    public boolean equals(Object other) {
      return other instanceof Audited;
    }

    @Override
    public int hashCode() {
      return 0;
    }
  }

  static final class Unreadable implements Serializable {
    final String text;

    Unreadable(String text) {
      this.text = text;
    }

    private void readObject(ObjectInputStream in) throws IOException, ClassNotFoundException {
      in.defaultReadObject();
      throw new IOException("bad " + text);
    }
  }
}
