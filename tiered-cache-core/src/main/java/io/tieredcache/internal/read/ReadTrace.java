package io.tieredcache.internal.read;

import static io.tieredcache.internal.trace.CacheTrace.nameOf;

import com.google.common.base.Throwables;
import com.google.common.collect.LinkedHashMultiset;
import com.google.common.collect.Multiset;
import io.tieredcache.adapter.Span;
import io.tieredcache.adapter.Span.Step;
import io.tieredcache.internal.trace.CacheTrace;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The spans and debug lines of the reads of one call. It exists only if either is wanted. */
final class ReadTrace {
  private final CacheTrace trace;
  private final Span span;
  private final int keys;
  private final boolean isRefresh;

  // Guarded by this.
  private final Multiset<String> sources = LinkedHashMultiset.create();
  private final Set<PendingRead<?, ?>> waiting = new HashSet<>();
  private Span wait = Span.NONE;
  private @Nullable Throwable firstFailure;

  private ReadTrace(CacheTrace trace, Span parent, int keys, boolean isRefresh) {
    this.trace = trace;
    this.keys = keys;
    this.isRefresh = isRefresh;
    span = parent.start(isRefresh ? Step.REFRESH : Step.READ, keys);
  }

  /** Gives the reads their trace, unless nobody would see it. */
  static <K, V> void start(CacheTrace trace, List<PendingRead<K, V>> reads, ReadMode mode) {
    Span parent = reads.get(0).caller.span();
    if (parent == Span.NONE && !trace.isLogging()) {
      return;
    }
    ReadTrace started = new ReadTrace(trace, parent, reads.size(), mode == ReadMode.REFRESH);
    for (PendingRead<K, V> read : reads) {
      read.trace = started;
      trace.log(read.key.text(), started.isRefresh ? "a refresh begins" : "L1 cannot answer");
    }
  }

  /** Returns a task that runs a step of these reads in their span. */
  static <K, V> Runnable around(List<PendingRead<K, V>> reads, Runnable step) {
    ReadTrace of = reads.get(0).trace;
    return of == null ? step : of.spanOf(reads.get(0)).around(step);
  }

  /** Notes that the reads wait for another node's load, as they may have done before. */
  static <K, V> void waiting(List<PendingRead<K, V>> reads) {
    ReadTrace of = reads.get(0).trace;
    if (of != null) {
      of.beginWait(reads);
    }
  }

  /** Starts the span of the query for these reads. */
  static <K, V> Span loading(List<PendingRead<K, V>> reads) {
    ReadTrace of = reads.get(0).trace;
    if (of == null) {
      return Span.NONE;
    }
    for (PendingRead<K, V> read : reads) {
      of.endWait(read);
      of.trace.log(read.key.text(), "the loader starts");
    }
    return of.span.start(Step.LOAD, reads.size());
  }

  private synchronized Span spanOf(PendingRead<?, ?> read) {
    return waiting.contains(read) ? wait : span;
  }

  private synchronized <K, V> void beginWait(List<PendingRead<K, V>> reads) {
    if (waiting.isEmpty()) {
      wait = span.start(Step.WAIT, reads.size());
    }
    for (PendingRead<K, V> read : reads) {
      if (waiting.add(read)) {
        trace.log(read.key.text(), "waiting for another node's load");
      }
    }
  }

  private synchronized void endWait(PendingRead<?, ?> read) {
    if (waiting.remove(read) && waiting.isEmpty()) {
      wait.end(null);
    }
  }

  /** Notes a read's result. The last one ends the span. */
  synchronized void completed(PendingRead<?, ?> read, ReadResult<?> result) {
    endWait(read);
    Failure failure = result.failure();
    if (firstFailure == null && failure != null && failure.kind() != Failure.Kind.DECLINED) {
      firstFailure = failure.cause();
    }
    if (trace.isLogging()) {
      trace.log(read.key.text(), describe(result));
    }
    sources.add(nameOf(result.source()));
    if (sources.size() == keys) {
      Set<String> distinct = sources.elementSet();
      span.tag("source", distinct.size() == 1 ? distinct.iterator().next() : "mixed")
          .detail("sources", sources.toString())
          .end(firstFailure);
    }
  }

  /** Names only the class of a failure, since its message may quote a value. */
  private String describe(ReadResult<?> result) {
    Failure failure = result.failure();
    boolean notFound = result.entry() != null && !result.entry().hasValue();
    return (isRefresh ? "the refresh" : "the read")
        + " ends with source "
        + nameOf(result.source())
        + (notFound ? " (not found)" : "")
        + (failure == null
            ? ""
            : ", after " + Throwables.getRootCause(failure.cause()).getClass().getName());
  }
}
