package io.tieredcache.hibernate.internal.query;

import io.tieredcache.hibernate.internal.compat.QueryInternals;
import io.tieredcache.hibernate.internal.region.UnitMapping;
import io.tieredcache.hibernate.internal.transaction.Log;
import io.tieredcache.spi.ValueCodec;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.hibernate.type.BasicType;
import org.hibernate.type.spi.TypeConfiguration;
import org.jspecify.annotations.Nullable;

/**
 * Encodes the rows of a query. Those of a native query start with metadata that holds live types,
 * which travel by name.
 */
public final class RowCodec {
  /** The fields of the metadata, with a {@code TypeName[]} for each {@code BasicType[]}. */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  public record Metadata(@Nullable Object[] fields) {}

  public record TypeName(String javaType, int sqlType, String details) {
    static TypeName of(BasicType<?> type) {
      Object converter = type.getValueConverter();
      return new TypeName(
          type.getJavaTypeDescriptor().getTypeName(),
          type.getJdbcType().getDefaultSqlTypeCode(),
          type.getJdbcType().getClass().getName() + (converter == null ? "" : " converted"));
    }
  }

  private final ValueCodec<Object> codec;
  private final TypeConfiguration configuration;
  private final Map<TypeName, BasicType<?>> types = new ConcurrentHashMap<>();

  public RowCodec(UnitMapping mapping) {
    this.codec = mapping.codec(Object.class);
    this.configuration = mapping.typeConfiguration;
    mapping.types.forEach(type -> types.putIfAbsent(TypeName.of(type), type));
  }

  /** Throws {@link IllegalArgumentException} for rows that cannot be stored, such as LOBs. */
  byte[] write(List<?> rows) {
    Object[] array = rows.toArray();
    @Nullable Object[] fields = array.length > 0 ? QueryInternals.metadataFields(array[0]) : null;
    if (fields != null) {
      for (int i = 0; i < fields.length; i++) {
        if (fields[i] instanceof BasicType<?>[] live) {
          fields[i] = Arrays.stream(live).map(this::learn).toArray(TypeName[]::new);
        }
      }
      array[0] = new Metadata(fields);
    }
    try {
      return codec.encode(array);
    } catch (Exception e) {
      throw new IllegalArgumentException(e.getMessage(), e);
    }
  }

  private @Nullable TypeName learn(@Nullable BasicType<?> type) {
    if (type == null) {
      return null;
    }
    TypeName name = TypeName.of(type);
    types.put(name, type);
    return name;
  }

  /** Returns a copy of the rows, or null if this node cannot read them. */
  @Nullable List<?> read(byte[] encoded) {
    try {
      Object[] rows = (Object[]) codec.decode(encoded, 0, encoded.length);
      if (rows.length > 0 && rows[0] instanceof Metadata metadata) {
        rows[0] = revive(metadata.fields());
      }
      return Arrays.asList(rows);
    } catch (Exception e) {
      Log.log.debug("A cached query result is unreadable, and counts as a miss", e);
      return null;
    }
  }

  private Object revive(@Nullable Object[] fields) {
    for (int i = 0; i < fields.length; i++) {
      if (fields[i] instanceof TypeName[] names) {
        fields[i] =
            Arrays.stream(names)
                .map(name -> name == null ? null : types.computeIfAbsent(name, this::resolve))
                .toArray(BasicType<?>[]::new);
      }
    }
    return QueryInternals.metadata(fields);
  }

  private BasicType<?> resolve(TypeName name) {
    List<BasicType<?>> found = new ArrayList<>();
    configuration
        .getJavaTypeRegistry()
        .forEachDescriptor(
            javaType -> {
              if (javaType.getTypeName().equals(name.javaType())) {
                found.add(configuration.getBasicTypeRegistry().resolve(javaType, name.sqlType()));
              }
            });
    return found.stream()
        .filter(type -> TypeName.of(type).equals(name))
        .findAny()
        .orElseThrow(() -> new IllegalArgumentException("This node has not met " + name));
  }
}
