package io.tieredcache.adapter;

/**
 * Ends a load of an adapter that has no result for others. It is neither an outage nor an answer:
 * the backup stays, the circuit breaker hears nothing, and callers that joined the load start over.
 * The caller that began the load gets this exception.
 */
public final class LoadDeclined extends RuntimeException {
  private static final long serialVersionUID = 1;

  /** Creates an exception without a stack trace. */
  public LoadDeclined() {
    super("the caller has no result that others may use", null, false, false);
  }
}
