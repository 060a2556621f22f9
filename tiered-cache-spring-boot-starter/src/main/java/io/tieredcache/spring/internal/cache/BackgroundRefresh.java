package io.tieredcache.spring.internal.cache;

import static java.util.Objects.requireNonNull;

import com.github.benmanes.caffeine.cache.Caffeine;
import io.tieredcache.Loader;
import io.tieredcache.adapter.LoadDeclined;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** A cache's own loader that runs the method of a call which has been answered from the backup. */
public final class BackgroundRefresh implements Loader<Object, Object> {
  private record Offer(SyncCall run, Executor context) {}

  private final WorkerPool workers;
  private final Map<Object, Offer> offers =
      Caffeine.newBuilder()
          .executor(Runnable::run)
          .maximumSize(10_000)
          .expireAfterWrite(Duration.ofMinutes(1))
          .<Object, Offer>build()
          .asMap();

  public BackgroundRefresh(WorkerPool workers) {
    this.workers = workers;
  }

  /** Call it on the caller's thread, before the read that may start a refresh. */
  void offer(Object key, SyncCall run) {
    Offer offer = new Offer(run, workers.contextForOneTask());
    offers.put(key, offer);
    run.result.whenComplete((value, failure) -> offers.remove(key, offer));
  }

  @Override
  public @Nullable Object load(Object key) throws Exception {
    Offer offer = offers.remove(key);
    AtomicBoolean started = new AtomicBoolean();
    if (offer != null) {
      offer.context().execute(() -> started.set(offer.run().start()));
    }
    if (!started.get()) {
      throw new LoadDeclined(); // No sync=true method has been called for the key of late.
    }
    try {
      return requireNonNull(offer).run().result.get();
    } catch (ExecutionException e) {
      Throwable thrown = ((SyncCall.Failure) requireNonNull(e.getCause())).original();
      throw thrown instanceof Exception exception ? exception : e;
    }
  }
}
