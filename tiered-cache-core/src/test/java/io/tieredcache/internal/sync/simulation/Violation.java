package io.tieredcache.internal.sync.simulation;

/** A broken promise. */
final class Violation extends AssertionError {
  private static final long serialVersionUID = 1;

  /** Names the check that failed. */
  final String check;

  Violation(String check, String details) {
    super(check + ": " + details);
    this.check = check;
  }
}
