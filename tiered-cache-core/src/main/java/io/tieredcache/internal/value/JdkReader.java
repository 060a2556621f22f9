package io.tieredcache.internal.value;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Sets;
import io.tieredcache.internal.types.ClassPolicy;
import io.tieredcache.internal.types.CodecException;
import io.tieredcache.internal.types.ShapeHash;
import io.tieredcache.internal.value.StandIn.Kind;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.ObjectInputFilter;
import java.io.ObjectInputStream;
import java.io.ObjectStreamClass;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Reads what {@link JdkWriter} wrote. It resolves only the classes that the policy permits, and
 * bounds the depth and the memory that a payload can claim.
 */
final class JdkReader extends ObjectInputStream {
  /** A hash table has up to eight slots for an entry, which takes at least one byte. */
  private static final int SLOTS_PER_BYTE = 8;

  private static final int SPARE_SLOTS = 1 << 20;

  private final ClassPolicy policy;
  private final Map<String, Class<?>> justWritten;

  /** The stream describes an object's superclasses after its own class. */
  private final Set<Class<?>> superclasses = new HashSet<>();

  /** The packages of the permitted classes that put another object in their place. */
  private final Set<String> replacingPackages = new HashSet<>();

  /** The objects built from their fields, which are the only ones that late fields may alter. */
  private final Set<Object> built = Sets.newIdentityHashSet();

  private long slotsLeft;

  private JdkReader(InputStream in, ClassPolicy policy, Map<String, Class<?>> justWritten)
      throws IOException {
    super(in);
    this.policy = policy;
    this.justWritten = justWritten;
    this.slotsLeft = (long) SLOTS_PER_BYTE * in.available() + SPARE_SLOTS;
    enableResolveObject(true);
    setObjectInputFilter(this::checkLimits);
  }

  static boolean isMarked(byte[] bytes, int offset, int length) {
    int mark = JdkWriter.MARK.length;
    return length >= mark && Arrays.equals(bytes, offset, offset + mark, JdkWriter.MARK, 0, mark);
  }

  /**
   * Returns the value of a marked payload.
   *
   * @param justWritten by name, classes that may be read although the policy does not know them yet
   */
  static Object read(
      byte[] bytes, int offset, int length, ClassPolicy policy, Map<String, Class<?>> justWritten)
      throws IOException, ClassNotFoundException {
    int mark = JdkWriter.MARK.length;
    InputStream source = new ByteArrayInputStream(bytes, offset + mark, length - mark);
    try (JdkReader in = new JdkReader(source, policy, justWritten)) {
      return in.readValue();
    }
  }

  private Object readValue() throws IOException, ClassNotFoundException {
    for (int count = readInt(); count > 0; count--) {
      Method hook = ValueClass.of((Class<?>) readObject()).hooks.writeReplace();
      replacingPackages.add(requireNonNull(hook).getDeclaringClass().getPackageName());
    }
    Object value = requireNonNull(readObject());
    for (Object owner; (owner = readObject()) != null; ) {
      ValueClass type = ValueClass.of(owner.getClass());
      if (!built.contains(owner) || type.isRecord || type.hooks.readResolve() != null) {
        throw new CodecException("it sets a field of an object that it did not build");
      }
      type.stored[readInt()].setter.accept(owner, readObject());
    }
    return value;
  }

  @Override
  protected @Nullable Object resolveObject(Object value) {
    if (!(value instanceof StandIn standIn)) {
      return value;
    }
    Object restored = standIn.restore();
    if (standIn.is(Kind.FIELDS) && restored != null && restored.getClass() == standIn.parts()[0]) {
      built.add(restored);
    }
    return restored;
  }

  @Override
  protected ObjectStreamClass readClassDescriptor() throws IOException, ClassNotFoundException {
    return readBoolean() ? ObjectStreamClass.lookup(StandIn.class) : super.readClassDescriptor();
  }

  @Override
  protected Class<?> resolveClass(ObjectStreamClass descriptor) throws IOException {
    if (descriptor.forClass() == StandIn.class) {
      return StandIn.class;
    }
    String name = descriptor.getName();
    Class<?> type = justWritten.get(name);
    if (type == null) {
      type = policy.find(name);
      if (type == null
          || !(superclasses.contains(type) || policy.permits(type) || isReplacement(type))) {
        throw CodecException.ofUnknownClass(name);
      }
    }
    if (readInt() != ShapeHash.of(type)) {
      throw CodecException.ofOtherShape();
    }
    if (type.getSuperclass() != null) {
      superclasses.add(type.getSuperclass());
    }
    return type;
  }

  /** A serialization proxy lies beside the class that writes it, and resolves to that class. */
  private boolean isReplacement(Class<?> type) {
    return replacingPackages.contains(type.getPackageName())
        && SerializationHooks.of(type).readResolve() != null;
  }

  @Override
  protected Class<?> resolveProxyClass(String[] interfaces) {
    throw new CodecException("it holds a proxy");
  }

  private ObjectInputFilter.Status checkLimits(ObjectInputFilter.FilterInfo info) {
    slotsLeft -= Math.max(0, info.arrayLength());
    if (info.depth() > ValueSurvey.MAX_DEPTH) {
      throw CodecException.ofTooDeep();
    } else if (slotsLeft < 0) {
      throw new CodecException(
          "it claims far more elements than it holds. Copy it into an ArrayList");
    }
    return ObjectInputFilter.Status.UNDECIDED;
  }
}
