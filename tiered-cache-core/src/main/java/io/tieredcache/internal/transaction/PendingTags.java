package io.tieredcache.internal.transaction;

import io.tieredcache.internal.l1.Entry;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Tells which entries a transaction has ended by their tags. It numbers the invalidations, so that
 * a value which the transaction puts afterwards stays visible to it.
 */
final class PendingTags {
  private final Map<String, Long> numbers = new HashMap<>();
  private long ofAllTags;
  private long latest;

  /** Notes the invalidation of a tag, or with null of all tags. */
  void add(@Nullable String tag) {
    latest++;
    if (tag == null || ofAllTags != 0) {
      ofAllTags = latest;
      numbers.clear();
    } else {
      numbers.put(tag, latest);
    }
  }

  /** Returns the number of the latest invalidation, or 0. */
  long latest() {
    return latest;
  }

  /** Returns whether an invalidation after that number has ended the entry. */
  boolean endAfter(long number, Entry<?> entry) {
    return latest > number
        && entry.tags != null
        && (ofAllTags > number
            || entry.tags.names().stream().anyMatch(tag -> numbers.getOrDefault(tag, 0L) > number));
  }
}
