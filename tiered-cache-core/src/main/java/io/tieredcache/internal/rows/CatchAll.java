package io.tieredcache.internal.rows;

import io.tieredcache.internal.format.Body;
import io.tieredcache.spi.Row;
import java.time.LocalDate;
import java.util.Collection;
import java.util.Set;
import java.util.UUID;
import java.util.function.BiPredicate;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/**
 * One tag for the entries that no row can name. Invalidating it clears just those, and spares the
 * rest of their cache.
 *
 * @param covers tells by an entry's key and its other tags whether it bears this one
 * @param endsWith tells whether a changed row may be that of such an entry
 */
record CatchAll(
    String tag, BiPredicate<Object, Collection<String>> covers, Predicate<Row> endsWith) {
  private static final Set<Class<?>> SPELLED =
      Set.of(String.class, Long.class, Integer.class, UUID.class, LocalDate.class);
  private static final Pattern UNREAD_KEY = Pattern.compile(ColumnReadings.UNREAD_TEXT);

  /** Nothing says which row an enum or an application's own id stands for. */
  static CatchAll ofUntypedKeys(String table) {
    return new CatchAll(
        tagFor(table), (key, tags) -> !SPELLED.contains(key.getClass()), row -> true);
  }

  /** Covers the keys whose text is none of the {@linkplain ColumnReadings readings} of a column. */
  static CatchAll ofUnreadKeys(String table, String column) {
    return new CatchAll(
        tagFor(table + '\n' + column),
        (key, tags) ->
            (key instanceof String || key instanceof LocalDate)
                && UNREAD_KEY.matcher(key.toString()).matches(),
        row -> ColumnReadings.mayBeIncomplete(row, column));
  }

  /** Covers the entries with a tag that has such a text in the place of a column. */
  static CatchAll ofUnreadTags(String table, TagTemplate template, int place) {
    String column = template.columns().get(place);
    Predicate<String> isUnread = template.matcherWith(place, ColumnReadings.UNREAD_TEXT);
    return new CatchAll(
        tagFor(table + '\n' + template + '\n' + place),
        (key, tags) -> tags.stream().anyMatch(isUnread),
        row -> ColumnReadings.mayBeIncomplete(row, column));
  }

  private static String tagFor(String subject) {
    return "#rows:" + Integer.toHexString(Body.fingerprint(subject));
  }
}
