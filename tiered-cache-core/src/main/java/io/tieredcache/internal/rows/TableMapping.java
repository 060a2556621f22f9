package io.tieredcache.internal.rows;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import io.tieredcache.TieredCache;
import io.tieredcache.adapter.CacheAccess;
import io.tieredcache.adapter.RowSubscriber.Outdated;
import io.tieredcache.internal.runtime.Checks;
import io.tieredcache.internal.runtime.Text;
import io.tieredcache.spi.Row;
import io.tieredcache.spi.RowChange;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;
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
        "key " + column + " as " + keyType.getSimpleName(),
        (row, cache, outdated) ->
            keysOf(row, column, keyType, cache)
                .forEach(key -> outdated.key(cache, keyType.cast(key))));
  }

  private static Stream<?> keysOf(
      Row row, String column, Class<?> keyType, TieredCache<?, ?> cache) {
    if (keyType == String.class) {
      return textsOf(row, column).stream();
    } else if (keyType == Object.class) {
      // Nothing tells the Java type that a cache with keys of any class uses for a column.
      CacheAccess<?, ?> access = CacheAccess.of(cache);
      return Stream.concat(
              textsOf(row, column).stream().flatMap(text -> access.spellingsOf(text).stream()),
              ColumnReadings.of(row, column).stream())
          .distinct();
    }
    return Stream.ofNullable(row.get(column, keyType));
  }

  private static List<String> textsOf(Row row, String column) {
    return ColumnReadings.of(row, column).stream().map(ColumnReadings::textOf).toList();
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
        (row, cache, outdated) -> fill(parts, row).forEach(tag -> outdated.key(tags, tag)));
  }

  /** Every second part names a column. Returns no tag if one of those is null. */
  private static List<String> fill(List<String> parts, Row row) {
    List<List<String>> choices = new ArrayList<>();
    for (int i = 0; i < parts.size(); i++) {
      choices.add(i % 2 == 0 ? List.of(parts.get(i)) : textsOf(row, parts.get(i)));
    }
    return Lists.transform(Lists.cartesianProduct(choices), texts -> String.join("", texts));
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
