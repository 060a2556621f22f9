package io.tieredcache.cli;

import io.tieredcache.StoreException;
import io.tieredcache.adapter.Messages;
import io.tieredcache.adapter.NamespaceAccess;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.ParentCommand;

/** A command that connects to a namespace. */
abstract class NamespaceCommand implements Callable<Integer> {
  @ParentCommand
  @SuppressWarnings("NullAway.Init") // Picocli sets it.
  Main main;

  @Mixin ServerOptions servers = new ServerOptions();

  /** Throws {@link IllegalArgumentException} for arguments that do not go together. */
  void checkArguments() {}

  /** Returns the exit code. */
  abstract int run(NamespaceAccess namespace, Console console) throws InterruptedException;

  @Override
  public final Integer call() throws InterruptedException {
    checkArguments();
    try (NamespaceAccess namespace = servers.open(main.environment)) {
      return run(namespace, main.console);
    }
  }

  /** Keeps a misspelt namespace from looking like an empty one, or from being created. */
  static void requireExisting(NamespaceAccess namespace) {
    if (!namespace.exists()) {
      throw new UnknownNamespaceException(namespace.namespace());
    }
  }

  static void requireRead(@Nullable String redisFailure) {
    if (redisFailure != null) {
      throw new StoreException(redisFailure, null);
    }
  }

  /** It is only a warning, since Redis may have records of a cache that no node has built yet. */
  static void warnIfUnknown(String cache, NamespaceAccess namespace, Console console) {
    if (namespace.inspector().namespace(0).caches().stream()
        .noneMatch(c -> c.name().equals(cache))) {
      console.warn(
          "No live node reports a cache " + Messages.quote(cache) + ". status lists them.");
    }
  }

  static final class UnknownNamespaceException extends RuntimeException {
    private static final long serialVersionUID = 1;

    UnknownNamespaceException(String name) {
      super(
          "This Redis has no namespace "
              + Messages.quote(name)
              + ". Check its spelling, and the number of the database.");
    }
  }
}
