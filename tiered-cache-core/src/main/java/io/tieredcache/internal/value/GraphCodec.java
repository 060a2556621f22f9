package io.tieredcache.internal.value;

import io.tieredcache.internal.fory.ForySerializer;
import io.tieredcache.internal.fory.PrivateAccess;
import io.tieredcache.internal.types.AllowedClasses;
import io.tieredcache.internal.types.ClassPolicy;
import io.tieredcache.internal.types.CodecException;
import io.tieredcache.internal.types.Reflection;
import io.tieredcache.internal.types.ShapeHash;
import java.io.IOException;
import java.lang.reflect.Type;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Encodes a graph of objects: with Fory if a {@link ValueSurvey} finds it plain, and otherwise with
 * Java's own serialization, which is some twenty times slower. The value alone decides which.
 *
 * <p>Unless the survey shows that Fory keeps it, the value is read back and compared with the
 * original, so that a value that would come back altered fails where it is stored.
 */
final class GraphCodec {
  /** A larger payload may exceed the memory that Fory grants a graph when it reads one. */
  private static final int SURELY_READABLE_BYTES = 1 << 20;

  private final Class<?> declared;
  private final ClassPolicy policy;
  private final String format;

  /** A serializer that has failed may be left half-way, so only success returns it to the pool. */
  private final Pool<ForySerializer> pool;

  /** The classes of the values that have come back from Fory intact. */
  private final Set<Class<?>> proven = ConcurrentHashMap.newKeySet();

  GraphCodec(Type type, AllowedClasses allowed) {
    PrivateAccess.require();
    this.declared = Reflection.erase(type);
    this.policy = new ClassPolicy(type, allowed);
    this.format = "fory/1/" + ShapeHash.of(type.getTypeName(), policy.declared());
    this.pool = new Pool<>(() -> new ForySerializer(policy));
  }

  byte[] encode(Object value) throws IOException, ClassNotFoundException {
    ValueSurvey survey = new ValueSurvey(value, proven);
    byte[] bytes = survey.isPlain() ? encodeWithFory(value, survey) : null;
    return bytes != null ? bytes : encodeWithJdk(value, survey);
  }

  /** Returns null if Fory does not keep the value, as with a cycle that leads back to a record. */
  private byte @Nullable [] encodeWithFory(Object value, ValueSurvey survey) {
    Set<Class<?>> unproven = survey.unfamiliar();
    unproven.forEach(policy::learnWithFields);
    byte[] bytes;
    try {
      ForySerializer serializer = pool.take();
      bytes = serializer.write(value, survey.shape());
      pool.give(serializer);
      if (!survey.isDoubtful() && unproven.isEmpty() && bytes.length <= SURELY_READABLE_BYTES) {
        return bytes;
      } else if (CopyComparison.findAltered(value, decodeWithFory(bytes, 0, bytes.length))
          != null) {
        return null;
      }
    } catch (RuntimeException notKept) {
      return null;
    }
    proven.addAll(unproven);
    return bytes;
  }

  private byte[] encodeWithJdk(Object value, ValueSurvey survey)
      throws IOException, ClassNotFoundException {
    Map<String, Class<?>> classes = new HashMap<>();
    byte[] bytes = JdkWriter.write(value, survey, classes);
    Object copy = JdkReader.read(bytes, 0, bytes.length, policy, classes);
    Class<?> altered =
        declared.isInstance(copy) ? CopyComparison.findAltered(value, copy) : value.getClass();
    if (altered != null) {
      throw CodecException.ofAltered(
          altered,
          "Look for a constructor or serialization method that changes or drops data, a transient"
              + " field that equals uses, or a cycle through a record or a hashCode; or cache a"
              + " record of plain data instead");
    }
    classes.values().forEach(policy::learn);
    return bytes;
  }

  Object decode(byte[] bytes, int offset, int length) throws IOException, ClassNotFoundException {
    return JdkReader.isMarked(bytes, offset, length)
        ? JdkReader.read(bytes, offset, length, policy, Map.of())
        : decodeWithFory(bytes, offset, length);
  }

  private Object decodeWithFory(byte[] bytes, int offset, int length) {
    ForySerializer serializer = pool.take();
    Object value = serializer.read(bytes, offset, length);
    pool.give(serializer);
    return value;
  }

  String format() {
    return format;
  }

  void declare(Type type) {
    policy.declare(type);
  }
}
