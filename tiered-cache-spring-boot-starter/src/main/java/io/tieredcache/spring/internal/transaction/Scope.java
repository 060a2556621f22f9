package io.tieredcache.spring.internal.transaction;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.tieredcache.adapter.TransactionAccess.PutOption;
import org.jspecify.annotations.Nullable;

/**
 * The transaction in which work is done, if any. If a method's scope is the same at its end as at
 * its start, all its work belongs to that transaction, or to none.
 */
public record Scope(@Nullable Transaction transaction, int suspensions) {
  public static Scope of(@Nullable Transaction transaction) {
    return new Scope(transaction, transaction == null ? 0 : transaction.suspensions());
  }

  /** Notes a change for after the commit. Returns false if no transaction is open. */
  @CanIgnoreReturnValue
  public boolean defer(CacheStore store, Change change, PutOption... options) {
    return transaction != null && transaction.defer(store, change, options);
  }
}
