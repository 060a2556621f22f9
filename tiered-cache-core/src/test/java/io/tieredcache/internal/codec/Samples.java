package io.tieredcache.internal.codec;

import io.tieredcache.internal.types.AllowedClasses;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.Serializable;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;

/** Key and value classes as applications and frameworks write them. */
final class Samples {
  static final ClassLoader LOADER = Samples.class.getClassLoader();
  static final AllowedClasses NOTHING = AllowedClasses.of(LOADER, List.of(), List.of());
  static final AllowedClasses THIS_PACKAGE =
      AllowedClasses.of(LOADER, List.of(Samples.class.getPackageName()), List.of());

  private Samples() {}

  enum Color {
    RED,
    GREEN {
      @Override
      public String toString() {
        return "green";
      }
    }
  }

  record Product(long id, String name, BigDecimal price, Color color, List<String> tags) {
    static Product sample() {
      return new Product(42, "kettle", new BigDecimal("19.90"), Color.GREEN, List.of("a", "b"));
    }
  }

  record Box(Object content) {}

  record OrderKey(String tenant, long id, Color color, List<Integer> lines) {}

  /** Spring's multi-argument key. */
  @SuppressWarnings("EqualsGetClass")
  static final class Params implements Serializable {
    private final Object[] params;
    private transient int hashCode;

    Params(Object... params) {
      this.params = params.clone();
      this.hashCode = Arrays.deepHashCode(params);
    }

    @Override
    public boolean equals(Object other) {
      return other instanceof Params that && Arrays.deepEquals(params, that.params);
    }

    @Override
    public int hashCode() {
      return hashCode;
    }

    private void readObject(ObjectInputStream in) throws IOException, ClassNotFoundException {
      in.defaultReadObject();
      hashCode = Arrays.deepHashCode(params);
    }
  }

  /** Hibernate's entity key, which stores a hash code that may differ between JVMs. */
  static final class EntityKey {
    private final Object id;
    private final int hashCode;

    EntityKey(Object id) {
      this.id = id;
      this.hashCode = id.hashCode();
    }

    @Override
    public boolean equals(Object other) {
      return other instanceof EntityKey that && id.equals(that.id);
    }

    @Override
    public int hashCode() {
      return hashCode;
    }
  }

  /** A mutable composite id. */
  static class LineId {
    String order;
    int line;

    LineId(String order, int line) {
      this.order = order;
      this.line = line;
    }

    @Override
    public boolean equals(Object other) {
      return other instanceof LineId that && Objects.equals(order, that.order) && line == that.line;
    }

    @Override
    public int hashCode() {
      return Objects.hash(order, line);
    }
  }

  /** Spring's stand-in for null. */
  static final class Nothing implements Serializable {
    static final Nothing INSTANCE = new Nothing();

    private Object readResolve() {
      return INSTANCE;
    }
  }

  /** Hibernate's marker for a property that has not been fetched. */
  static final Serializable UNFETCHED =
      new Serializable() {
        Object readResolve() {
          return UNFETCHED;
        }
      };

  static final class Node {
    Object next;
  }
}
