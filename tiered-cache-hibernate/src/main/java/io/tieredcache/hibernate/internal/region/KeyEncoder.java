package io.tieredcache.hibernate.internal.region;

import io.tieredcache.TieredCacheManager;
import io.tieredcache.adapter.ManagerAccess;
import io.tieredcache.hibernate.internal.compat.QueryInternals;
import io.tieredcache.hibernate.internal.transaction.Digest;
import java.lang.reflect.Array;
import java.math.BigDecimal;
import java.sql.Timestamp;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.ZonedDateTime;
import java.util.Calendar;
import java.util.Date;
import java.util.HexFormat;
import java.util.UUID;
import java.util.function.Function;
import org.hibernate.cache.spi.QueryKey;
import org.hibernate.engine.spi.SessionFactoryImplementor;
import org.hibernate.type.Type;
import org.jspecify.annotations.Nullable;

/**
 * The texts of keys, which are equal in every JVM. Two numbers or times have one text if a database
 * takes them for equal; {@link FoldedId} sees to strings. Query parameters are exact.
 */
public final class KeyEncoder {
  private static final int MAX_CHARS = 256;

  private final Function<Object, String> canonical;

  KeyEncoder(TieredCacheManager manager) {
    canonical = ManagerAccess.of(manager).keyEncoder();
  }

  static @Nullable Object disassemble(Object id, Type type, SessionFactoryImplementor factory) {
    return isPlain(id) || id instanceof String ? id : type.disassemble(id, factory);
  }

  private static boolean isPlain(@Nullable Object value) {
    return value instanceof Long
        || value instanceof Integer
        || value instanceof UUID
        || value instanceof Short
        || value instanceof Byte;
  }

  /** Returns, for example, {@code Book:7} or {@code Line:[7,"a"]}. */
  String ofRow(String prefix, @Nullable Object id) {
    StringBuilder text = new StringBuilder(prefix.length() + 24).append(prefix);
    append(text.append(':'), id, false);
    return text.toString();
  }

  /** Returns, for example, {@code @"acme":Book:7}. */
  static String ofCopy(String tenant, String row) {
    StringBuilder text = new StringBuilder(tenant.length() + row.length() + 4);
    appendQuoted(text.append('@'), tenant);
    return bounded(text.append(':').append(row).toString());
  }

  public String ofQuery(QueryKey key, String route) {
    StringBuilder text = new StringBuilder(MAX_CHARS).append(route);
    append(text, QueryInternals.partsOf(key), true);
    return Digest.of(text.toString());
  }

  public static String bounded(String text) {
    return text.length() <= MAX_CHARS ? text : Digest.of(text);
  }

  private void append(StringBuilder text, @Nullable Object value, boolean exact) {
    if (value instanceof String string) {
      appendQuoted(text, string);
    } else if (value == null || isPlain(value)) {
      text.append(exact && value != null ? value.getClass().getSimpleName() : "").append(value);
    } else if (value instanceof byte[] bytes) {
      HexFormat.of().formatHex(text.append('x'), bytes);
    } else if (value.getClass().isArray()) {
      text.append('[');
      for (int i = 0; i < Array.getLength(value); i++) {
        append(i == 0 ? text : text.append(','), Array.get(value, i), exact);
      }
      text.append(']');
    } else if (value instanceof Calendar calendar) {
      append(text, calendar.toInstant().atZone(calendar.getTimeZone().toZoneId()), exact);
    } else if (exact) {
      text.append(value.getClass().getName()).append(canonical.apply(value));
    } else {
      appendId(text, value);
    }
  }

  @SuppressWarnings("JavaUtilDate") // An application's id may be one.
  private void appendId(StringBuilder text, Object id) {
    if (id instanceof Enum<?> constant) {
      appendQuoted(text, constant.name());
    } else if (id instanceof BigDecimal decimal) {
      text.append(decimal.stripTrailingZeros());
    } else if (id instanceof Timestamp timestamp) {
      text.append(timestamp.toInstant());
    } else if (id instanceof Date date) {
      text.append(Instant.ofEpochMilli(date.getTime()));
    } else if (id instanceof OffsetDateTime time) {
      text.append(time.toInstant());
    } else if (id instanceof ZonedDateTime time) {
      text.append(time.toInstant());
    } else {
      text.append(canonical.apply(id));
    }
  }

  /** Surrogates are spelled out, since UTF-8 would turn all lone ones into one character. */
  private static void appendQuoted(StringBuilder text, String string) {
    text.append('"');
    for (int i = 0; i < string.length(); i++) {
      char c = string.charAt(i);
      if (Character.isSurrogate(c)) {
        text.append("\\u").append(Integer.toHexString(c));
      } else {
        (c == '"' || c == '\\' ? text.append('\\') : text).append(c);
      }
    }
    text.append('"');
  }
}
