package io.tieredcache.metrics;

import io.micrometer.common.KeyValues;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import io.tieredcache.adapter.Span;
import java.util.Locale;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A span that is an observation. The application's handlers run inside its methods, and what they
 * throw must not reach the cache.
 *
 * @param tags what all observations of one cache bear
 * @param observation null for a caller that is in none
 */
record ObservationSpan(
    ObservationRegistry registry, KeyValues tags, @Nullable Observation observation)
    implements Span {
  private static final String PREFIX = "tiered.cache.";
  private static final String WAIT = nameOf(Step.WAIT);
  private static final Logger log = LoggerFactory.getLogger(TieredCacheObservations.class);
  private static final AtomicBoolean warned = new AtomicBoolean();

  /** A wait asks Redis many times, which would bury a trace, so nothing under it is observed. */
  static Span current(ObservationRegistry registry, KeyValues tags) {
    Observation current = registry.getCurrentObservation();
    return registry.isNoop() || (current != null && WAIT.equals(current.getContext().getName()))
        ? NONE
        : new ObservationSpan(registry, tags, current);
  }

  private static String nameOf(Step step) {
    return PREFIX + step.name().toLowerCase(Locale.ROOT);
  }

  @Override
  public Span start(Step step, int keys) {
    Observation child =
        shielded(
            () ->
                Observation.createNotStarted(nameOf(step), registry)
                    .parentObservation(observation)
                    .lowCardinalityKeyValues(tags)
                    .highCardinalityKeyValue("keys", Integer.toString(keys))
                    .start());
    return child == null ? NONE : new ObservationSpan(registry, tags, child);
  }

  @Override
  public Span tag(String name, String value) {
    if (observation != null) {
      observation.lowCardinalityKeyValue(name, value);
    }
    return this;
  }

  @Override
  public Span detail(String name, String value) {
    if (observation != null) {
      observation.highCardinalityKeyValue(name, value);
    }
    return this;
  }

  @Override
  public void end(@Nullable Throwable failure) {
    if (observation != null) {
      if (failure != null) {
        runShielded(() -> observation.error(failure));
      }
      runShielded(observation::stop);
    }
  }

  @Override
  public Runnable around(Runnable task) {
    if (observation == null) {
      return task;
    }
    return () -> {
      Observation.Scope outer = registry.getCurrentObservationScope();
      Observation.Scope scope = shielded(observation::openScope);
      try {
        task.run();
      } finally {
        if (scope != null) {
          runShielded(scope::close);
        }
        registry.setCurrentObservationScope(outer); // A handler that threw has left it wrong.
      }
    };
  }

  private static void runShielded(Runnable call) {
    var unused =
        shielded(
            () -> {
              call.run();
              return call;
            });
  }

  private static <T> @Nullable T shielded(Supplier<T> call) {
    try {
      return call.get();
    } catch (RuntimeException | Error e) {
      if (!warned.getAndSet(true)) {
        log.warn("An observation handler failed; this is logged once", e);
      }
      return null;
    }
  }
}
