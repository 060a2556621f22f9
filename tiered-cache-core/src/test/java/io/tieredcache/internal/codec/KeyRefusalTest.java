package io.tieredcache.internal.codec;

import static io.tieredcache.internal.codec.Samples.NOTHING;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.tieredcache.internal.codec.Samples.Box;
import io.tieredcache.internal.codec.Samples.LineId;
import io.tieredcache.internal.codec.Samples.Node;
import io.tieredcache.internal.key.KeyCodec;
import java.net.URL;
import java.sql.Timestamp;
import java.util.ArrayDeque;
import java.util.Date;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Locale;
import java.util.SimpleTimeZone;
import java.util.TreeSet;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Keys whose equality and text would disagree. */
class KeyRefusalTest {
  private final KeyCodec<Object> codec = KeyCodec.of(Object.class, NOTHING);

  @ParameterizedTest
  @ValueSource(
      classes = {byte[].class, Node.class, Blob.class, Link.class, URL.class, ArrayDeque.class})
  void aHopelessTypeIsRefusedWhenDeclared(Class<?> type) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> KeyCodec.of(type, NOTHING))
        .withMessageContaining("always works");
  }

  @Test
  void identityIsRefusedAlsoAfterAGoodKeyOfTheSameClass() {
    codec.encode(new Box(1));

    assertRefused(new Box(new int[0]), "contents of arrays");
    assertRefused(new Box(new Node()), "needs equals");
    assertRefused(new Box(new Object()), "no canonical text");
    assertRefused(new int[0], "identity");
    assertRefused(new IdentityHashMap<>(), "with equals");
    assertRefused((Runnable) () -> {}, "generated");
  }

  @Test
  void anIgnoredFieldIsRefusedOnceItHoldsSomething() {
    codec.encode(new Labelled(1, null));

    assertRefused(new Labelled(1, "a"), "ignores the field label");
  }

  @Test
  void aLooserEqualityIsRefused() {
    assertRefused(new Caseless("a"), "ignores the field name");
    assertRefused(new TreeSet<>(String.CASE_INSENSITIVE_ORDER), "with equals");
    assertRefused(new LocalLineId(), "getClass()");
  }

  @Test
  void equalSiblingsAreRefused() {
    codec.encode(new Left());

    assertRefused(new Right(), "getClass()");
  }

  @Test
  void aTransientFieldInEqualsIsRefusedOnceItMatters() {
    Tenanted key = new Tenanted();
    codec.encode(key);
    key.tenant = 1;

    assertRefused(key, "non-transient");
  }

  @Test
  void lossyScalarsAreRefused() {
    assertRefused(new SimpleTimeZone(5, "custom"), "no text stands for");
    assertRefused(new Locale("not a language"), "no text stands for");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> KeyCodec.of(Date.class, NOTHING).encode(new Timestamp(1)))
        .withMessageContaining("Timestamp");
  }

  private void assertRefused(Object key, String reason) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> codec.encode(key))
        .withMessageContaining(reason);
  }

  @SuppressWarnings("ArrayRecordComponent")
  record Blob(byte[] bytes) {}

  record Link(List<String> path, URL target) {}

  record Labelled(int id, String label) {
    @Override
    public boolean equals(Object other) {
      return other instanceof Labelled that && id == that.id;
    }

    @Override
    public int hashCode() {
      return id;
    }
  }

  record Caseless(String name) {
    @Override
    public boolean equals(Object other) {
      return other instanceof Caseless that && name.equalsIgnoreCase(that.name);
    }

    @Override
    public int hashCode() {
      return name.length();
    }
  }

  static final class Tenanted {
    transient int tenant;

    @Override
    public boolean equals(Object other) {
      return other instanceof Tenanted that && tenant == that.tenant;
    }

    @Override
    public int hashCode() {
      return tenant;
    }
  }

  abstract static class Side {
    int id;

    @Override
    public boolean equals(Object other) {
      return other instanceof Side that && id == that.id;
    }

    @Override
    public int hashCode() {
      return id;
    }
  }

  static final class LocalLineId extends LineId {
    String branch;

    LocalLineId() {
      super("a", 1);
    }
  }

  static final class Left extends Side {}

  static final class Right extends Side {}
}
