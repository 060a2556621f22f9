package io.tieredcache.internal.inspect;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.tieredcache.Health;
import io.tieredcache.internal.runtime.Futures;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Tells Redis of a node, so that it is listed and its changes have a name. */
public final class Registrar implements AutoCloseable {
  static final long INTERVAL_MILLIS = 10_000;

  /** Caches are built just after the start, and should not be missing for a whole interval. */
  private static final long NEW_CACHE_MILLIS = 1_000;

  private static final long CLOSE_MILLIS = 2_000;
  private static final Logger log = LoggerFactory.getLogger(Registrar.class);

  private final LocalNode node;
  private final Function<String, CompletableFuture<Void>> register;
  private final Executor blocking;

  // Guarded by this.
  private CompletableFuture<Void> last = Futures.done();
  private long sentAt = -INTERVAL_MILLIS;
  private boolean hasNewCache;
  private boolean running;

  public Registrar(
      LocalNode node, Function<String, CompletableFuture<Void>> register, Executor blocking) {
    this.node = node;
    this.register = register;
    this.blocking = blocking;
  }

  public synchronized void start() {
    running = true;
    tick();
  }

  public synchronized void noteNewCache() {
    hasNewCache = true;
  }

  /** Sends one registration at a time, so that an older one cannot replace a newer one. */
  public synchronized void tick() {
    long now = node.parts().now();
    long pause = hasNewCache ? NEW_CACHE_MILLIS : INTERVAL_MILLIS;
    if (running && last.isDone() && now - sentAt >= pause) {
      sentAt = now;
      hasNewCache = false;
      last =
          CompletableFuture.supplyAsync(() -> node.status().format(), blocking)
              .thenCompose(register)
              .exceptionally(
                  failure -> {
                    log.debug("The node could not register, and will try again", failure);
                    return null;
                  });
    }
  }

  /** Takes the node off the list. If Redis cannot be told, the registration goes out of date. */
  @Override
  public void close() {
    CompletableFuture<Void> previous;
    synchronized (this) {
      if (!running) {
        return;
      }
      running = false;
      previous = last;
    }
    if (node.health().get().isDegraded(Health.Part.REDIS)) {
      return;
    }
    try {
      previous
          .thenCompose(sent -> register.apply(NodeStatus.closed(node.name().get()).format()))
          .get(CLOSE_MILLIS, MILLISECONDS);
    } catch (ExecutionException | TimeoutException e) {
      log.debug("The node could not take itself off the list", e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
