package io.tieredcache.spring;

import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Where work is done. If a method's scope is the same at its end as at its start, all its work
 * belongs to that transaction, or to none.
 */
record Scope(@Nullable Transaction transaction, int suspensions) {

  static Scope of(@Nullable Transaction transaction) {
    return new Scope(transaction, transaction == null ? 0 : transaction.suspensions());
  }

  /** Notes a change for after the commit. Returns false if no transaction is open. */
  boolean defer(SpringCache cache, Consumer<Deferred> change) {
    return transaction != null && transaction.defer(cache, change);
  }
}
