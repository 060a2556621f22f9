package io.tieredcache.cli;

/** The exit codes, which {@link Main}'s help explains. Scripts rely on their numbers. */
final class ExitCode {
  static final int OK = 0;
  static final int PROBLEM = 1;
  static final int USAGE = 2;
  static final int UNREACHABLE = 3;
  static final int NO_NAMESPACE = 4;
  static final int BUG = 5;

  private ExitCode() {}
}
