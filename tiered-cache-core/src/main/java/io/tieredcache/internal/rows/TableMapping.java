package io.tieredcache.internal.rows;

import static java.util.Objects.requireNonNull;

import io.tieredcache.TieredCache;
import io.tieredcache.adapter.CacheAccess;
import io.tieredcache.adapter.RowSubscriber.Outdated;
import io.tieredcache.internal.runtime.Checks;
import io.tieredcache.internal.runtime.Text;
import io.tieredcache.spi.Row;
import io.tieredcache.spi.RowChange;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Says which entries of a cache depend on a row of one table. */
public final class TableMapping<K> {
  private static final String NAME = "[^{}]+";
  private static final Pattern TEMPLATE = Pattern.compile("([^{}]|\\{" + NAME + "})++");
  private static final Pattern BRACE = Pattern.compile("[{}]");

  /** Names what one row outdates, or throws if the row does not tell. */
  private interface Tracer<K> {
    void trace(Row row, TieredCache<K, ?> cache, Outdated outdated);
  }

  private final String table;
  private final String description;
  private final Tracer<K> tracer;

  private TableMapping(String table, String rule, Tracer<K> tracer) {
    Checks.name("table", requireNonNull(table, "table"));
    this.table = table;
    this.description = table + ' ' + rule;
    this.tracer = tracer;
  }

  public static <K> TableMapping<K> toKey(String table, String column, Class<K> keyType) {
    Checks.name("column", requireNonNull(column, "column"));
    return new TableMapping<>(
        table,
        "key " + column,
        (row, cache, outdated) -> {
          K key = row.get(column, keyType);
          if (key != null && keyType == Object.class) {
            spellingsOf(key, cache).forEach(each -> outdated.key(cache, keyType.cast(each)));
          } else if (key != null) {
            outdated.key(cache, key);
          }
        });
  }

  /** Nothing tells the Java type that a cache with keys of any class uses for a column. */
  private static List<Object> spellingsOf(Object value, TieredCache<?, ?> cache) {
    if (value instanceof Double || value instanceof byte[]) {
      throw new IllegalArgumentException("A rounded number or bytes may stand for any key");
    }
    CacheAccess<?, ?> access = CacheAccess.of(cache);
    if (value instanceof BigDecimal decimal) {
      List<Object> all = new ArrayList<>(access.spellingsOf(decimal.toPlainString()));
      all.add(decimal);
      return all;
    }
    return access.spellingsOf(value);
  }

  public static <K> TableMapping<K> toKey(
      String table, Function<? super Row, ? extends @Nullable K> keyOf) {
    requireNonNull(keyOf, "keyOf");
    return new TableMapping<>(
        table,
        "key by a function",
        (row, cache, outdated) -> {
          K key = keyOf.apply(row);
          if (key != null) {
            outdated.key(cache, key);
          }
        });
  }

  /**
   * Maps a row to a tag.
   *
   * @param tags the cache whose keys are the tags
   */
  public static <K> TableMapping<K> toTag(
      String table, String template, TieredCache<String, ?> tags) {
    Checks.that(
        TEMPLATE.matcher(requireNonNull(template, "template")).matches(),
        "a tag's template",
        "like product:{id}",
        Text.quote(template));
    List<String> parts = List.of(BRACE.split(template));
    return new TableMapping<>(
        table,
        "tag " + template,
        (row, cache, outdated) -> {
          String tag = fill(parts, row);
          if (tag != null) {
            outdated.key(tags, tag);
          }
        });
  }

  /** Every second part names a column. Returns null if one of those is null. */
  private static @Nullable String fill(List<String> parts, Row row) {
    StringBuilder tag = new StringBuilder();
    for (int i = 0; i < parts.size(); i++) {
      String text = i % 2 == 0 ? parts.get(i) : row.get(parts.get(i), String.class);
      if (text == null) {
        return null;
      }
      tag.append(text);
    }
    return tag.toString();
  }

  public static <K> TableMapping<K> toAll(String table) {
    return new TableMapping<>(table, "all", (row, cache, outdated) -> outdated.all(cache));
  }

  void trace(RowChange change, TieredCache<K, ?> cache, Outdated outdated) {
    if (!isOfTable(change.table())) {
      return;
    }
    List<Row> rows = change.rows();
    if (rows.isEmpty()) {
      outdated.all(cache);
    }
    try {
      rows.forEach(row -> tracer.trace(row, cache, outdated));
    } catch (Throwable e) { // It is not logged, because its message may show a value.
      outdated.untraceable(cache, description, change);
    }
  }

  /** The mapping may leave out any qualifiers, and a name's case differs between databases. */
  private boolean isOfTable(String qualified) {
    int start = qualified.length() - table.length();
    return qualified.regionMatches(true, start, table, 0, table.length())
        && (start == 0 || qualified.charAt(start - 1) == '.');
  }

  @Override
  public String toString() {
    return description;
  }
}
