package io.tieredcache.internal.manager;

import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Maps;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * A caller's context, as an executor that runs a task in it. Refreshes share a bulk query if their
 * contexts are equal. No two requests have the same trace ids, so those do not count.
 */
record CapturedContext<C extends @Nullable Object>(C captured, BiConsumer<C, Runnable> runWith)
    implements Executor {

  /** What Micrometer, Brave and OpenTelemetry put in the MDC, or in a context snapshot. */
  private static final Set<String> TRACE_KEYS =
      ImmutableSet.of(
          "traceId",
          "spanId",
          "parentId",
          "trace_id",
          "span_id",
          "trace_flags",
          "micrometer.observation");

  @Override
  public void execute(Runnable task) {
    runWith.accept(captured, task);
  }

  private @Nullable Object withoutTraceIds() {
    return captured instanceof Map<?, ?> map
        ? Maps.filterKeys(map, key -> !TRACE_KEYS.contains(key))
        : captured;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof CapturedContext<?> that
        && Objects.equals(withoutTraceIds(), that.withoutTraceIds());
  }

  @Override
  public int hashCode() {
    return Objects.hashCode(withoutTraceIds());
  }
}
