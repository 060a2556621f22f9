package io.tieredcache.hibernate;

/** Tells why Hibernate is calling, where its arguments do not. Too slow for the path of a hit. */
final class Callers {
  private static final int DEPTH = 40;

  private Callers() {}

  static boolean include(String method) {
    return StackWalker.getInstance()
        .walk(
            frames -> frames.limit(DEPTH).anyMatch(frame -> frame.getMethodName().equals(method)));
  }
}
