package io.tieredcache.hibernate.internal.region;

import java.util.List;
import java.util.Objects;
import org.hibernate.engine.spi.SharedSessionContractImplementor;
import org.jspecify.annotations.Nullable;

/**
 * Hibernate's handle on an entry, which is equal to another of the same row and tenant.
 *
 * @param prefix tells the entity or collection from others in its region
 * @param text the prefix and the id, or null for an id that cannot be a key and so is never cached
 * @param session the one that made the key, if Hibernate says
 */
record RowKey(
    String prefix,
    @Nullable String text,
    @Nullable String tenant,
    @Nullable Object id,
    @Nullable SharedSessionContractImplementor session) {

  boolean isCacheable() {
    return text != null;
  }

  /** Returns the cache key of the id as it is spelled here, whatever the tenant. */
  String row() {
    return KeyEncoder.bounded(Objects.requireNonNull(text));
  }

  /** Returns null if the id holds no text, and so has only one spelling. */
  @Nullable FoldedId spellings() {
    return FoldedId.of(prefix, Objects.requireNonNull(text));
  }

  /**
   * Returns the cache keys that a write must change. All spellings of an id end in the same one.
   */
  List<String> keysToChange() {
    FoldedId spellings = spellings();
    return spellings == null
        ? List.of(row())
        : List.of(row(), spellings.lower(), spellings.upper(), spellings.token());
  }

  /** Returns the cache keys whose change ends an entry that is stored for this key. */
  List<String> keysToTrust() {
    FoldedId spellings = spellings();
    return spellings == null || !spellings.needsToken()
        ? List.of(row())
        : List.of(row(), spellings.token());
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return this == other
        || (other instanceof RowKey key
            && text != null
            && text.equals(key.text)
            && Objects.equals(tenant, key.tenant));
  }

  @Override
  public int hashCode() {
    return Objects.hashCode(text);
  }
}
