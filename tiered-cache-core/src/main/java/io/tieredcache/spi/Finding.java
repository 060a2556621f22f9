package io.tieredcache.spi;

import org.jspecify.annotations.Nullable;

/**
 * The result of one check of a server's set-up, as the command {@code doctor} prints it. Its texts
 * must not hold a password.
 *
 * @param level how much it matters
 * @param subject what was checked, such as {@code Kafka retention}
 * @param detail what was found, as a sentence
 * @param remedy what to do about it, as a sentence; null if all is well
 */
public record Finding(Level level, String subject, String detail, @Nullable String remedy) {

  /** Returns a finding that needs no remedy. */
  public static Finding ok(String subject, String detail) {
    return new Finding(Level.OK, subject, detail, null);
  }

  /** Returns a finding with which the cache works, but less well. */
  public static Finding warning(String subject, String detail, String remedy) {
    return new Finding(Level.WARNING, subject, detail, remedy);
  }

  /** Returns a finding with which the cache cannot use the server. */
  public static Finding failure(String subject, String detail, String remedy) {
    return new Finding(Level.FAILURE, subject, detail, remedy);
  }

  /** How much a finding matters. */
  public enum Level {
    /** All is well. */
    OK,
    /** The cache works, but is slower or survives less. */
    WARNING,
    /** The cache cannot use the server. */
    FAILURE
  }
}
