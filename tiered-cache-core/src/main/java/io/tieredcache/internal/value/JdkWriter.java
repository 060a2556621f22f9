package io.tieredcache.internal.value;

import io.tieredcache.internal.types.CodecException;
import io.tieredcache.internal.types.Reflection;
import io.tieredcache.internal.types.ShapeHash;
import io.tieredcache.internal.value.StandIn.Kind;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.ObjectOutputStream;
import java.io.ObjectStreamClass;
import java.io.Serializable;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.IdentityHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Writes one value with Java's own serialization. Objects that are not {@code Serializable} may lie
 * anywhere in it: each gets a {@link StandIn}.
 *
 * <p>An object exists only once its stand-in has been read, so no cycle can lead back to it before.
 * The fields that lead into a cycle are therefore left out, and follow the value.
 */
final class JdkWriter extends ObjectOutputStream {
  /** To Fory this is a null, so that a node that knows only Fory takes the record for a miss. */
  static final byte[] MARK = {0, 0, 0, 0, -3};

  private record LateField(StandIn owner, int index, @Nullable Object value) {}

  private final ValueSurvey survey;
  private final Map<String, Class<?>> classes;
  private final IdentityHashMap<Object, StandIn> standIns = new IdentityHashMap<>();
  private final Deque<LateField> lateFields = new ArrayDeque<>();

  private JdkWriter(ByteArrayOutputStream out, ValueSurvey survey, Map<String, Class<?>> classes)
      throws IOException {
    super(out);
    this.survey = survey;
    this.classes = classes;
    enableReplaceObject(true);
  }

  /** Returns the payload of a value, and adds the classes that it names to a map. */
  static byte[] write(Object value, ValueSurvey survey, Map<String, Class<?>> classes)
      throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream(512);
    bytes.writeBytes(MARK);
    // It is not closed if it fails, since there is nothing to release.
    JdkWriter out = new JdkWriter(bytes, survey, classes);
    out.writeInt(survey.replaced().size());
    for (Class<?> type : survey.replaced()) {
      out.writeObject(type);
    }
    out.writeObject(value);
    for (LateField field; (field = out.lateFields.poll()) != null; ) {
      out.writeObject(field.owner);
      out.writeInt(field.index);
      out.writeObject(field.value);
    }
    out.writeObject(null);
    out.close();
    return bytes.toByteArray();
  }

  @Override
  protected @Nullable Object replaceObject(@Nullable Object value) throws IOException {
    if (value == null || value instanceof String || value instanceof StandIn) {
      return value;
    } else if (Reflection.isGenerated(value.getClass())) {
      throw codeIsNoData(value.getClass());
    }
    ValueClass type = ValueClass.of(value.getClass());
    if (!(value instanceof Serializable) && type.hooks.writeReplace() != null) {
      Object replacement = SerializationHooks.apply(type.hooks.writeReplace(), value);
      if (replacement == null || replacement.getClass() != type.type) {
        return replaceObject(replacement);
      }
    }
    // The stream knows an object by what it was first given, which may have been a proxy for it.
    StandIn standIn = standIns.computeIfAbsent(value, unused -> standInFor(value, type));
    if (standIn == null && !(value instanceof Serializable)) {
      throw unserializable(type.type);
    }
    return standIn == null ? value : standIn;
  }

  private @Nullable StandIn standInFor(Object value, ValueClass type) {
    String constant = type.singletons.nameOf(value);
    if (constant != null) {
      return Kind.CONSTANT.of(type.type, constant);
    } else if (Reflection.isJdk(type.type)) {
      return value instanceof Serializable ? null : StandIn.ofJdkValue(value);
    } else if (!type.needsStandIn()) {
      return null;
    }
    @Nullable Object[] parts = new Object[1 + type.stored.length];
    parts[0] = type.type;
    StandIn standIn = Kind.FIELDS.of(parts);
    for (int i = 0; i < type.stored.length; i++) {
      Object part = type.stored[i].get(value);
      if (survey.leadsToCycle(part) && !type.isRecord && type.hooks.readResolve() == null) {
        lateFields.add(new LateField(standIn, i, part));
      } else {
        parts[1 + i] = part;
      }
    }
    return standIn;
  }

  /** A stand-in goes without its name, so that the stored format does not depend on that. */
  @Override
  protected void writeClassDescriptor(ObjectStreamClass descriptor) throws IOException {
    boolean standIn = descriptor.forClass() == StandIn.class;
    writeBoolean(standIn);
    if (!standIn) {
      super.writeClassDescriptor(descriptor);
    }
  }

  /** A fixed {@code serialVersionUID} would let a field that a deploy has added be read as null. */
  @Override
  protected void annotateClass(Class<?> type) throws IOException {
    if (type.isHidden()) {
      throw codeIsNoData(type);
    } else if (type != StandIn.class) {
      classes.put(type.getName(), type);
      writeInt(ShapeHash.of(type));
    }
  }

  @Override
  protected void annotateProxyClass(Class<?> type) {
    throw codeIsNoData(type);
  }

  private static CodecException codeIsNoData(Class<?> type) {
    return new CodecException(
        type.getName()
            + " is a lambda or a proxy, which is code and not data. Copy its data into a record, or"
            + " make the field that holds it transient");
  }

  private static CodecException unserializable(Class<?> type) {
    return new CodecException(
        type.getName()
            + " is not Serializable, and its state lies inside the JDK. "
            + (Collection.class.isAssignableFrom(type)
                ? "Copy the view into a List or Set"
                : "Hold its data instead, or make the field that holds it transient"));
  }
}
