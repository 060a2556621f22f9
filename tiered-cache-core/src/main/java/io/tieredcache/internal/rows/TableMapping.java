package io.tieredcache.internal.rows;

import static java.util.Objects.requireNonNull;

import io.tieredcache.TieredCache;
import io.tieredcache.adapter.CacheAccess;
import io.tieredcache.adapter.RowSubscriber.Outdated;
import io.tieredcache.internal.runtime.Checks;
import io.tieredcache.spi.Row;
import io.tieredcache.spi.RowChange;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Says which entries of a cache depend on a row of one table. */
public final class TableMapping<K> {

  /** Names what one row outdates, or throws if the row does not tell. */
  private interface Tracer<K> {
    void trace(Row row, TieredCache<K, ?> cache, Outdated outdated);
  }

  private final TableName table;
  private final String description;
  private final List<CatchAll> catchAlls;
  private final Tracer<K> tracer;

  private TableMapping(String table, String rule, List<CatchAll> catchAlls, Tracer<K> tracer) {
    Checks.name("table", requireNonNull(table, "table"));
    this.table = TableName.of(table);
    this.description = table + ' ' + rule;
    this.catchAlls = catchAlls;
    this.tracer = tracer;
  }

  /**
   * Maps a row to the key in one column.
   *
   * @param tags the cache whose keys are the tags
   */
  public static <K> TableMapping<K> toKey(
      String table, String column, Class<K> keyType, TieredCache<String, ?> tags) {
    Checks.name("column", requireNonNull(column, "column"));
    List<CatchAll> catchAlls = new ArrayList<>();
    if (keyType == Object.class) {
      catchAlls.add(CatchAll.ofUntypedKeys(table));
    }
    if (keyType == Object.class || keyType == String.class) {
      catchAlls.add(CatchAll.ofUnreadKeys(table, column));
    }
    return new TableMapping<>(
        table,
        "key " + column + " as " + keyType.getSimpleName(),
        catchAlls,
        (row, cache, outdated) -> {
          keysOf(row, column, keyType, cache)
              .forEach(key -> outdated.key(cache, keyType.cast(key)));
          end(catchAlls, row, tags, outdated);
        });
  }

  private static Stream<?> keysOf(
      Row row, String column, Class<?> keyType, TieredCache<?, ?> cache) {
    if (keyType == String.class) {
      return ColumnReadings.textsOf(row, column).stream();
    } else if (keyType == Object.class) {
      // Nothing tells the Java type that a cache with keys of any class uses for a column.
      CacheAccess<?, ?> access = CacheAccess.of(cache);
      return Stream.concat(
              ColumnReadings.textsOf(row, column).stream()
                  .flatMap(text -> access.spellingsOf(text).stream()),
              ColumnReadings.of(row, column).stream())
          .distinct();
    }
    return Stream.ofNullable(row.get(column, keyType));
  }

  public static <K> TableMapping<K> toKey(
      String table, Function<? super Row, ? extends @Nullable K> keyOf) {
    requireNonNull(keyOf, "keyOf");
    return new TableMapping<>(
        table,
        "key by a function",
        List.of(),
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
    TagTemplate form = new TagTemplate(template);
    List<CatchAll> catchAlls =
        IntStream.range(0, form.columns().size())
            .mapToObj(place -> CatchAll.ofUnreadTags(table, form, place))
            .toList();
    return new TableMapping<>(
        table,
        "tag " + template,
        catchAlls,
        (row, cache, outdated) -> {
          form.fill(row).forEach(tag -> outdated.key(tags, tag));
          end(catchAlls, row, tags, outdated);
        });
  }

  private static void end(
      List<CatchAll> catchAlls, Row row, TieredCache<String, ?> tags, Outdated outdated) {
    for (CatchAll each : catchAlls) {
      if (each.endsWith().test(row)) {
        outdated.key(tags, each.tag());
      }
    }
  }

  public static <K> TableMapping<K> toAll(String table) {
    return new TableMapping<>(
        table, "all", List.of(), (row, cache, outdated) -> outdated.all(cache));
  }

  /** Returns the tags that an entry must bear beside its own, so that these mappings can end it. */
  public static <K> List<String> tagsImpliedBy(
      List<TableMapping<K>> mappings, K key, Collection<String> ownTags) {
    List<String> implied = new ArrayList<>();
    for (TableMapping<K> mapping : mappings) {
      for (CatchAll each : mapping.catchAlls) {
        if (each.covers().test(key, ownTags)) {
          implied.add(each.tag());
        }
      }
    }
    return implied;
  }

  void trace(RowChange change, TieredCache<K, ?> cache, Outdated outdated) {
    if (!table.matches(change.table())) {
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

  String table() {
    return table.text();
  }

  @Override
  public String toString() {
    return description;
  }
}
