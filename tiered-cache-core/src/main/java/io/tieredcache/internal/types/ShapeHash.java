package io.tieredcache.internal.types;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import com.google.common.hash.HashCode;
import com.google.common.hash.Hashing;
import java.util.List;

/** Hashes of the names and types of stored fields, equal in every JVM. */
public final class ShapeHash {
  private static final ClassValue<Integer> HASHES =
      new ClassValue<>() {
        @Override
        protected Integer computeValue(Class<?> type) {
          String fields = fieldsOf(type);
          return fields.isEmpty() ? 0 : hash(fields).asInt();
        }
      };

  private ShapeHash() {}

  /** Returns the hash of one class's own fields; 0 for the JDK's, which vary with its version. */
  public static int of(Class<?> type) {
    return HASHES.get(type);
  }

  /** Returns the hash of a declared type and of the classes that it is made of. */
  public static String of(String declared, List<Class<?>> classes) {
    String shapes =
        classes.stream()
            .map(type -> type.getName() + '{' + fieldsOf(type) + '}')
            .collect(joining());
    return hash(declared + ':' + shapes).toString();
  }

  private static String fieldsOf(Class<?> type) {
    if (Enum.class.isAssignableFrom(type) || JdkCatalog.isValueType(type)) {
      return "";
    }
    return Reflection.storedFields(type).stream()
        .map(field -> field.getGenericType().getTypeName() + ' ' + field.getName() + ';')
        .collect(joining());
  }

  private static HashCode hash(String text) {
    return Hashing.farmHashFingerprint64().hashString(text, UTF_8);
  }
}
