package io.tieredcache.internal.l2;

/**
 * The cause of a failure that waiting will not mend, such as a wrong password or a denied command.
 */
public final class RefusedException extends RuntimeException {
  private static final long serialVersionUID = 1;

  public RefusedException(String message) {
    super(message);
  }
}
