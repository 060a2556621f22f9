package io.tieredcache.json;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonAutoDetect.Visibility;
import com.fasterxml.jackson.annotation.PropertyAccessor;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JavaType;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.SerializationFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.module.SimpleModule;
import com.google.common.primitives.Primitives;
import io.tieredcache.internal.runtime.Text;
import io.tieredcache.internal.types.CodecException;
import io.tieredcache.internal.types.Reflection;
import io.tieredcache.internal.types.ShapeHash;
import io.tieredcache.internal.value.CopyComparison;
import io.tieredcache.internal.value.ValueSurvey;
import io.tieredcache.spi.ValueCodec;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentSkipListMap;

/**
 * Stores values as JSON, for records that people want to read. It needs {@code
 * com.fasterxml.jackson.core:jackson-databind}. Give each cache an instance of its own.
 *
 * <p>A record holds the value, the name of its type and a hash of that type's fields. The name is
 * looked up only among the types that were declared or stored on this node, so a record cannot
 * choose a class. The hash makes a record a miss once a field has changed. Each value is read back
 * when it is stored, and one that JSON would alter is not cached.
 *
 * @param <V> the type of values
 */
public final class JsonCodec<V> implements ValueCodec<V> {
  private record Form(String name, String shape, JavaType type) {}

  private final ObjectMapper mapper;

  /** Sorted by name, so that the order of declarations does not decide which one is written. */
  private final Map<String, Form> declared = new ConcurrentSkipListMap<>();

  private final Map<String, Form> stored = new ConcurrentSkipListMap<>();

  /**
   * Creates a codec that stores non-transient fields, and uses the Jackson modules that it finds.
   */
  public JsonCodec() {
    this(defaultMapper());
  }

  /** Creates a codec that uses this mapper, which all nodes must set up alike. */
  public JsonCodec(ObjectMapper mapper) {
    this.mapper = requireNonNull(mapper, "mapper");
  }

  /** Like the default codec, this stores fields and not what getters compute from them. */
  private static ObjectMapper defaultMapper() {
    return JsonMapper.builder()
        .findAndAddModules()
        .addModule(new SimpleModule().addAbstractTypeMapping(Set.class, LinkedHashSet.class))
        .visibility(PropertyAccessor.FIELD, Visibility.ANY)
        .visibility(PropertyAccessor.GETTER, Visibility.NONE)
        .visibility(PropertyAccessor.IS_GETTER, Visibility.NONE)
        .visibility(PropertyAccessor.SETTER, Visibility.NONE)
        .disable(SerializationFeature.WRITE_DATES_AS_TIMESTAMPS)
        .disable(SerializationFeature.FAIL_ON_EMPTY_BEANS)
        .enable(SerializationFeature.WRITE_DATES_WITH_ZONE_ID)
        .disable(DeserializationFeature.ADJUST_DATES_TO_CONTEXT_TIME_ZONE)
        .build();
  }

  @Override
  public void declare(Type type) {
    Form form = formOf(type instanceof Class<?> plain ? Primitives.wrap(plain) : type);
    if (declared.putIfAbsent(form.name, form) == null && form.type.getRawClass().isSealed()) {
      Arrays.stream(form.type.getRawClass().getPermittedSubclasses())
          .filter(it -> !it.isAnonymousClass())
          .forEach(this::declare);
    }
  }

  /** Tries the declared types that the value fits, and then its own class. */
  @Override
  public byte[] encode(V value) {
    List<Form> forms = new ArrayList<>(declared.values());
    forms.removeIf(form -> !form.type.getRawClass().isInstance(value));
    Throwable failure = null;
    for (int i = 0; i <= forms.size(); i++) {
      try {
        Form form = i < forms.size() ? forms.get(i) : formOf(ownClassOf(value));
        byte[] bytes = write(value, form);
        stored.putIfAbsent(form.name, form);
        return bytes;
      } catch (IOException | RuntimeException | StackOverflowError e) {
        failure = failure == null || i < forms.size() ? e : failure;
      }
    }
    throw CodecException.toEncode(
        value,
        requireNonNull(failure),
        "Make it readable for Jackson, with a module such as jackson-datatype-jsr310 if need be, or"
            + " use the default codec");
  }

  private byte[] write(V value, Form form) throws IOException {
    // Jackson would load a lazy association, and follow a cycle until the stack overflows.
    if (new ValueSurvey(value, Set.of()).leadsToCycle(value)) {
      throw new CodecException("it has a cycle, which JSON cannot hold. Use the default codec");
    }
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    try (JsonGenerator json = mapper.createGenerator(out)) {
      json.writeStartObject();
      json.writeStringField("type", form.name);
      json.writeStringField("shape", form.shape);
      json.writeFieldName("value");
      mapper.writerFor(form.type).writeValue(json, value);
      json.writeEndObject();
    }
    byte[] bytes = out.toByteArray();
    Object copy = read(bytes, 0, bytes.length, Map.of(form.name, form));
    Class<?> altered = CopyComparison.findAltered(value, copy);
    if (altered != null) {
      throw CodecException.ofAltered(
          altered, "Declare the exact types that it holds, or use the default codec");
    }
    return bytes;
  }

  @Override
  @SuppressWarnings("unchecked") // It is of a type that this cache has declared or stored.
  public V decode(byte[] bytes, int offset, int length) {
    try {
      return (V) read(bytes, offset, length, stored);
    } catch (IOException | RuntimeException | StackOverflowError e) {
      throw CodecException.toDecode("JSON value", e);
    }
  }

  private Object read(byte[] bytes, int offset, int length, Map<String, Form> others)
      throws IOException {
    try (JsonParser json = mapper.createParser(bytes, offset, length)) {
      json.nextToken();
      String name = nextField(json, "type").getText();
      Form form = declared.getOrDefault(name, others.get(name));
      if (form == null) {
        throw new CodecException(
            "its type "
                + Text.quote(name)
                + " is neither declared nor one that this node has stored. To read it nonetheless, add it to allowClasses");
      } else if (!nextField(json, "shape").getText().equals(form.shape)) {
        throw CodecException.ofOtherShape();
      }
      return requireNonNull(
          mapper
              .readerFor(form.type)
              .without(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
              .readValue(nextField(json, "value")));
    }
  }

  @Override
  public String format() {
    return "json/1";
  }

  private static JsonParser nextField(JsonParser json, String name) throws IOException {
    if (!name.equals(json.nextFieldName()) || json.nextToken() == JsonToken.VALUE_NULL) {
      throw new CodecException("it lacks the field " + name);
    }
    return json;
  }

  private static Class<?> ownClassOf(Object value) {
    return value instanceof Enum<?> constant ? constant.getDeclaringClass() : value.getClass();
  }

  private Form formOf(Type type) {
    JavaType resolved = mapper.constructType(type);
    return new Form(
        resolved.toCanonical(),
        ShapeHash.of(resolved.toCanonical(), Reflection.reachableFrom(type)),
        resolved);
  }
}
