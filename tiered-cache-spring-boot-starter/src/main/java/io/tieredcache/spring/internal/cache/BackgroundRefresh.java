package io.tieredcache.spring.internal.cache;

import static java.util.Objects.requireNonNull;

import com.github.benmanes.caffeine.cache.Caffeine;
import io.tieredcache.adapter.LoadDeclined;
import io.tieredcache.adapter.TaggingLoader;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** A cache's own loader that runs the method of a call which has been answered from the backup. */
public final class BackgroundRefresh implements TaggingLoader<Object, Object> {
  private record Offer(SyncCall run, Executor context) {}

  private final WorkerPool workers;
  private final Map<Object, Offer> offers = newMap();

  /** The reads whose methods have just returned, until the engine has asked for their tags. */
  private final Map<Object, Miss> loaded = newMap();

  public BackgroundRefresh(WorkerPool workers) {
    this.workers = workers;
  }

  private static <V> Map<Object, V> newMap() {
    return Caffeine.newBuilder()
        .executor(Runnable::run)
        .maximumSize(10_000)
        .expireAfterWrite(Duration.ofMinutes(1))
        .<Object, V>build()
        .asMap();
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
      SyncCall run = requireNonNull(offer).run();
      Object value = run.result.get();
      loaded.put(key, run.miss);
      return value;
    } catch (ExecutionException e) {
      Throwable thrown = ((SyncCall.Failure) requireNonNull(e.getCause())).original();
      throw thrown instanceof Exception exception ? exception : e;
    }
  }

  @Override
  public Set<String> tagsOfLoaded(Object key, @Nullable Object value) {
    TagExpression.Bound tags = requireNonNull(loaded.remove(key), "the refresh is too old").tags;
    return tags == null ? Set.of() : tags.apply(value);
  }
}
