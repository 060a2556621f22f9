package io.tieredcache.hibernate;

import io.tieredcache.hibernate.internal.query.ResultRegion;
import io.tieredcache.hibernate.internal.query.RowCodec;
import io.tieredcache.hibernate.internal.region.EntryFormat;
import io.tieredcache.hibernate.internal.region.ReferenceEntries;
import io.tieredcache.hibernate.internal.region.RowStore;
import io.tieredcache.hibernate.internal.region.Token;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.UnaryOperator;
import org.hibernate.cache.spi.entry.ReferenceCacheEntryImpl;
import org.hibernate.metamodel.MappingMetamodel;
import org.jspecify.annotations.Nullable;

/**
 * Turns the regions' values into what Redis holds, and back. A record names its classes, so the
 * names and components of those in this file are a stored format, and must not change. The regions
 * work with classes of their own, which are free to.
 */
final class StoredForms implements EntryFormat {
  record Spelled(Tokens.Token token, Object value) {}

  @Override
  public List<Class<?>> storedClasses() {
    return List.of(
        Mapping.Reference.class,
        Tokens.Token.class,
        TenantCopies.Copy.class,
        Spelled.class,
        QueryRegion.Result.class,
        Rows.Metadata.class,
        Rows.TypeName.class);
  }

  @Override
  public Token newToken() {
    return new Tokens.Token(ThreadLocalRandom.current().nextLong());
  }

  @Override
  public Object toStored(Object value) {
    if (value instanceof RowStore.Copy copy) {
      return new TenantCopies.Copy((Tokens.Token) copy.token(), toStored(copy.value()));
    } else if (value instanceof RowStore.Spelled spelled) {
      return new Spelled((Tokens.Token) spelled.token(), toStored(spelled.value()));
    } else if (value instanceof ReferenceEntries.LocalReference local) {
      return local.state();
    } else if (value instanceof ReferenceCacheEntryImpl entry) {
      return new Mapping.Reference(entry.getSubclass(), entry.getReference());
    } else if (value instanceof ResultRegion.Result result) {
      List<Tokens.Token> tokens = result.tokens().stream().map(Tokens.Token.class::cast).toList();
      return new QueryRegion.Result(result.tables(), tokens, result.rows());
    } else if (value instanceof Object[] rows
        && rows.length > 0
        && rows[0] instanceof RowCodec.Metadata metadata) {
      return withFirst(rows, new Rows.Metadata(map(metadata.fields(), StoredForms::storedTypes)));
    }
    return value;
  }

  @Override
  public Object fromStored(Object stored, MappingMetamodel model) {
    if (stored instanceof TenantCopies.Copy copy) {
      return new RowStore.Copy(copy.token(), fromStored(copy.value(), model));
    } else if (stored instanceof Spelled spelled) {
      return new RowStore.Spelled(spelled.token(), fromStored(spelled.value(), model));
    } else if (stored instanceof Mapping.Reference reference) {
      return ReferenceEntries.ofDecoded(
          reference.entity(), model.getEntityDescriptor(reference.entityName()));
    } else if (stored instanceof QueryRegion.Result result) {
      return new ResultRegion.Result(result.tables(), List.copyOf(result.tokens()), result.rows());
    } else if (stored instanceof Object[] rows
        && rows.length > 0
        && rows[0] instanceof Rows.Metadata metadata) {
      return withFirst(rows, new RowCodec.Metadata(map(metadata.fields(), StoredForms::liveTypes)));
    }
    return stored;
  }

  private static Object[] withFirst(Object[] rows, Object first) {
    Object[] copy = rows.clone();
    copy[0] = first;
    return copy;
  }

  private static @Nullable Object[] map(@Nullable Object[] fields, UnaryOperator<Object> function) {
    return Arrays.stream(fields)
        .map(field -> field == null ? null : function.apply(field))
        .toArray();
  }

  private static Object storedTypes(Object field) {
    return field instanceof RowCodec.TypeName[] names
        ? Arrays.stream(names)
            .map(n -> n == null ? null : new Rows.TypeName(n.javaType(), n.sqlType(), n.details()))
            .toArray(Rows.TypeName[]::new)
        : field;
  }

  private static Object liveTypes(Object field) {
    return field instanceof Rows.TypeName[] names
        ? Arrays.stream(names)
            .map(
                n ->
                    n == null
                        ? null
                        : new RowCodec.TypeName(n.javaType(), n.sqlType(), n.details()))
            .toArray(RowCodec.TypeName[]::new)
        : field;
  }
}

final class Tokens {
  record Token(long value) implements io.tieredcache.hibernate.internal.region.Token {}

  private Tokens() {}
}

final class TenantCopies {
  record Copy(Tokens.Token token, Object value) {}

  private TenantCopies() {}
}

final class Mapping {
  /** A reference entry, without its live persister. */
  record Reference(String entityName, Object entity) {}

  private Mapping() {}
}

final class QueryRegion {
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  record Result(List<String> tables, List<Tokens.Token> tokens, byte[] rows) {}

  private QueryRegion() {}
}

final class Rows {
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  record Metadata(@Nullable Object[] fields) {}

  record TypeName(String javaType, int sqlType, String details) {}

  private Rows() {}
}
