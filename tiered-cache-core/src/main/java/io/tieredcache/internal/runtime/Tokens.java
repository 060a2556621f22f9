package io.tieredcache.internal.runtime;

import java.util.concurrent.ThreadLocalRandom;

/** Random ids that a Lua number holds exactly. */
public final class Tokens {
  private Tokens() {}

  /** Returns a non-zero id of 48 bits. */
  public static long next() {
    return ThreadLocalRandom.current().nextLong(1, 1L << 48);
  }
}
