package io.tieredcache.spi;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A committed change of one row. With neither row it says that any of the table's rows may have
 * changed, as after a truncation.
 *
 * @param table the table's name with all its qualifiers, such as {@code shop.public.products}
 * @param before what is known of the old row, which may be nothing; null for an insert
 * @param after what is known of the new row; null for a delete
 * @param committedAt the database's clock in epoch milliseconds, or 0 if that is not known
 */
public record RowChange(String table, @Nullable Row before, @Nullable Row after, long committedAt) {

  /** Returns the old and the new row, or whichever there is. */
  public List<Row> rows() {
    if (before == null) {
      return after == null ? List.of() : List.of(after);
    }
    return after == null ? List.of(before) : List.of(before, after);
  }
}
