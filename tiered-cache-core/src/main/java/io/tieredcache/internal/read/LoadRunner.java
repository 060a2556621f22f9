package io.tieredcache.internal.read;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.tieredcache.LoadException;
import io.tieredcache.adapter.Fence;
import io.tieredcache.adapter.LoadDeclined;
import io.tieredcache.adapter.LoadScope;
import io.tieredcache.adapter.Span;
import io.tieredcache.internal.cache.BlockingCaller;
import io.tieredcache.internal.cache.Caller;
import io.tieredcache.internal.cache.LocalCache;
import io.tieredcache.internal.cache.Node;
import io.tieredcache.internal.l2.Watchdog;
import io.tieredcache.internal.origin.LoadPermit;
import io.tieredcache.internal.origin.LoadPermit.Outcome;
import io.tieredcache.internal.origin.LoadPermit.Priority;
import io.tieredcache.internal.origin.OriginGuard;
import io.tieredcache.internal.origin.OutageRule;
import io.tieredcache.internal.write.ChangeOrder;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Runs origin queries, within the origin's limits and the load timeout. */
public final class LoadRunner<K, V> {
  private final LocalCache<K, V> cache;
  private final Node node;
  private final OriginGuard guard;
  final LoadCompleter<K, V> completer;
  final long timeoutMillis;

  public LoadRunner(
      LocalCache<K, V> cache, Node node, OriginGuard guard, LoadCompleter<K, V> completer) {
    this.cache = cache;
    this.node = node;
    this.guard = guard;
    this.completer = completer;
    this.timeoutMillis = guard.limits.timeoutMillis();
  }

  LoadException timedOut(String waitedFor) {
    String why =
        cache.isClosed()
            ? "was closed while it waited"
            : "waited " + timeoutMillis + " ms (loadTimeout)";
    return new LoadException(
        LoadException.Reason.TIMED_OUT, "The " + cache + " " + why + " for " + waitedFor, null);
  }

  /** Returns whether a loader of the read's own key waits for it. */
  boolean isMadeByOwnLoader(PendingRead<K, V> read) {
    return read.caller.isBlocking()
        && read.caller
                .scope()
                .find(ChangeOrder.LeaseHolder.class, query -> query.loads(cache, read.key.text()))
            != null;
  }

  /**
   * Loads, with one query, the reads of one caller that hold their leases or can get none.
   *
   * @param awaited the permit that the reads have waited for, if they have
   * @param askAgain is given the permit if the reads had to wait for it, and gave their leases back
   */
  void load(
      List<PendingRead<K, V>> reads,
      Origin<K, V> origin,
      ReadMode mode,
      long startedAt,
      @Nullable LoadPermit awaited,
      Consumer<LoadPermit> askAgain) {
    Caller caller = reads.get(0).caller;
    boolean background = mode == ReadMode.REFRESH;
    Priority priority =
        background
            ? Priority.REFRESH
            : caller.enclosingLoad() != null ? Priority.LOADER : Priority.CALLER;
    long deadline = startedAt + timeoutMillis;
    LoadPermit permit = awaited != null ? awaited : guard.request(priority, deadline);
    if (permit.granted.isDone()) {
      whenGranted(
          permit, reads, () -> new Query(reads, origin, permit, background).start(deadline));
    } else {
      awaitPermit(reads, permit, deadline, askAgain);
    }
  }

  /** Gives the leases back meanwhile, so that a node with room can load the keys. */
  private void awaitPermit(
      List<PendingRead<K, V>> reads,
      LoadPermit permit,
      long deadline,
      Consumer<LoadPermit> askAgain) {
    CompletableFuture<?> released = completer.releaseLeases(reads, 0);
    Watchdog.Watch watch = node.watchdog().watch(deadline, List::of, () -> guard.giveUp(permit));
    for (PendingRead<K, V> read : reads) {
      read.reply = null;
      read.needsLease = true;
      read.onJoin(
          () ->
              guard.promote(permit, read.isAwaitedByLoader() ? Priority.LOADER : Priority.CALLER));
    }
    // Whatever ends the reads without a query must not leave the permit taken.
    PendingRead.allCompleted(reads).thenRun(permit::leave);
    permit.granted.whenComplete((granted, refusal) -> watch.end());
    whenGranted(permit, reads, () -> released.thenRun(() -> askAgain.accept(permit)));
  }

  private void whenGranted(LoadPermit permit, List<PendingRead<K, V>> reads, Runnable next) {
    permit.granted.whenComplete(
        (granted, refusal) -> {
          if (refusal == null) {
            next.run();
          } else {
            completer.failKeepingBackups(reads, Failure.outage(refusal));
          }
        });
  }

  /**
   * One origin query that has its permit. The watchdog renews its leases. Whoever ends the watch
   * first, the loader or the deadline, decides the outcome.
   */
  private final class Query implements ChangeOrder.LeaseHolder {
    private static final long NOT_STARTED = -1;

    private final List<PendingRead<K, V>> reads;
    private final Caller caller;
    private final Origin<K, V> origin;
    private final LoadPermit permit;
    private final boolean background;
    private volatile Watchdog.@Nullable Watch watch;
    private volatile long startNanos = NOT_STARTED;
    private Span span = Span.NONE;

    /** Precedes the loader, whose result alone tells which tags must not have changed. */
    private volatile Fence fence = Fence.NONE;

    // Guarded by this.
    private @Nullable Thread loaderThread;
    private boolean overdue;

    Query(
        List<PendingRead<K, V>> reads, Origin<K, V> origin, LoadPermit permit, boolean background) {
      this.reads = reads;
      this.caller = reads.get(0).caller;
      this.origin = origin;
      this.permit = permit;
      this.background = background;
    }

    void start(long deadline) {
      LoadException refusal = permit.passBreaker(Lists.transform(reads, read -> read.key.text()));
      if (refusal != null) {
        permit.leave();
        completer.failKeepingBackups(reads, Failure.outage(refusal));
        return;
      }
      Fence now = node.recentChanges().locks.fence();
      for (PendingRead<K, V> read : reads) {
        read.queriedAt = now;
        read.permit = permit;
      }
      span = ReadTrace.loading(reads);
      watch = node.watchdog().watch(deadline, () -> completer.renewalsOf(reads), this::onOverdue);
      if (caller.isBlocking() || !origin.blocking()) {
        caller.execute(this::run);
      } else {
        node.scheduler().runUserCode(this::run);
        if (node.scheduler().usersExecutor() != null) {
          reads.forEach(read -> read.onJoin(() -> bypassUsersExecutor(read)));
        }
      }
    }

    @Override
    public boolean isRunning() {
      return permit.isRunning();
    }

    @Override
    public void release(LocalCache<?, ?> changedCache, Predicate<String> keys) {
      if (changedCache == cache) {
        completer.releaseLeases(
            reads.stream().filter(read -> keys.test(read.key.text())).toList(), 0);
      }
    }

    @Override
    public boolean loads(LocalCache<?, ?> wanted, String key) {
      return wanted == cache && reads.stream().anyMatch(read -> read.key.text().equals(key));
    }

    /** The loaders that wait for this one may take up all threads of the user's executor. */
    private void bypassUsersExecutor(PendingRead<K, V> read) {
      if (read.isAwaitedByLoader() && startNanos == NOT_STARTED) {
        node.scheduler().workers().execute(this::run);
      }
    }

    private void run() {
      if (cache.isClosed()) {
        // Closing frees the permits of running loads, which must not start those that wait.
        if (endsInTime()) {
          onOverdue();
        }
      } else if (caller.isGone()) {
        abandon();
      } else if (enterLoader()) {
        fence = cache.tagger.fence();
        CompletableFuture<Map<K, ? extends V>> answer = callLoader();
        exitLoader();
        Executor resume = answer.isDone() ? Runnable::run : caller;
        answer.whenComplete((values, thrown) -> onEnd(values, thrown, resume));
      }
    }

    private CompletableFuture<Map<K, ? extends V>> callLoader() {
      CompletableFuture<Map<K, ? extends V>> answer = new CompletableFuture<>();
      try {
        Executor context = caller.isBlocking() ? Runnable::run : caller.context();
        Runnable query =
            () ->
                origin.query(
                    Lists.transform(reads, read -> cache.keys.defensiveCopy(read.key)), answer);
        LoadScope.current()
            .with(this)
            .with(permit)
            .execute(() -> context.execute(span.around(query)));
      } catch (RuntimeException | Error e) {
        answer.completeExceptionally(e);
      }
      return answer;
    }

    /** Frees the permit at once, and leaves the step that may run user code to the executor. */
    private void onEnd(
        @Nullable Map<K, ? extends V> values, @Nullable Throwable thrown, Executor resume) {
      if (thrown != null
          && caller instanceof BlockingCaller blocked
          && blocked.isInterruptedHere()) {
        abandon();
      } else if (endsInTime()) {
        span.end(thrown instanceof LoadDeclined ? null : thrown);
        Runnable store = values != null ? onValues(values) : onThrown(requireNonNull(thrown));
        resume.execute(ReadTrace.around(reads, store));
      }
    }

    private Runnable onValues(Map<K, ? extends V> values) {
      countQuery(true);
      permit.end(Outcome.ANSWERED);
      return () ->
          completer.storeValues(
              reads, values, origin, fence, thrown -> Failure.answer(wrap(thrown)));
    }

    private Runnable onThrown(Throwable thrown) {
      if (thrown instanceof LoadDeclined) {
        permit.end(Outcome.ABANDONED);
        return () ->
            completer.endWithoutStoring(
                reads, ReadResult.failed(failure(thrown, Failure.Kind.DECLINED), null));
      }
      countQuery(false);
      if (guard.outageRule.test(thrown)) {
        permit.end(OutageRule.isRefusedRead(thrown) ? Outcome.REFUSED_INSIDE : Outcome.OUTAGE);
        return () ->
            completer.failKeepingBackups(reads, failure(wrap(thrown), Failure.Kind.OUTAGE));
      }
      permit.end(Outcome.ANSWERED);
      Failure answer = failure(wrap(thrown), Failure.Kind.ANSWER);
      // After a bulk refresh, the refresher finds the keys that are to blame. Only their backups
      // end.
      return background && answer.ofSeveralKeys()
          ? () -> completer.failKeepingBackups(reads, answer)
          : () -> completer.failEndingBackups(reads, answer);
    }

    /** Frees the permit even if the loader ignores its interrupt, as a JDBC driver does. */
    private void onOverdue() {
      interruptLoader();
      // The origin is not to blame for a deadline that was mostly spent on waiting.
      boolean slow =
          startNanos != NOT_STARTED
              && TimeUnit.NANOSECONDS.toMillis(countQuery(false)) >= timeoutMillis / 2;
      permit.end(slow ? Outcome.OUTAGE : Outcome.ABANDONED);
      LoadException timeout = timedOut("its loader");
      span.end(timeout);
      ReadTrace.around(
              reads,
              () -> completer.failKeepingBackups(reads, failure(timeout, Failure.Kind.OUTAGE)))
          .run();
    }

    /** The caller was interrupted. Whoever joined its reads starts over with their own loader. */
    private void abandon() {
      if (endsInTime()) {
        span.end(null);
        permit.end(Outcome.ABANDONED);
        completer.endWithoutStoring(reads, ReadResult.unanswered());
      }
    }

    private boolean endsInTime() {
      return requireNonNull(watch).end();
    }

    /** Returns whether this thread is the first to start the query, and in time. */
    private synchronized boolean enterLoader() {
      boolean first = !overdue && startNanos == NOT_STARTED;
      if (first) {
        loaderThread = Thread.currentThread();
        startNanos = node.scheduler().clock().nanos();
      }
      return first;
    }

    /** Takes back the deadline's interrupt, which was meant for the loader alone. */
    private synchronized void exitLoader() {
      loaderThread = null;
      if (overdue) {
        Thread.interrupted();
      }
    }

    private synchronized void interruptLoader() {
      overdue = true;
      if (loaderThread != null) {
        loaderThread.interrupt();
      }
    }

    /** Counts the query, and returns how many nanoseconds it took. */
    @CanIgnoreReturnValue
    private long countQuery(boolean succeeded) {
      long nanos = node.scheduler().clock().nanos() - startNanos;
      cache.stats.countLoad(succeeded, nanos);
      return nanos;
    }

    private Failure failure(Throwable cause, Failure.Kind kind) {
      return new Failure(cause, kind, reads.size() > 1);
    }

    private Throwable wrap(Throwable cause) {
      return cause instanceof Error
          ? cause
          : new LoadException(
              LoadException.Reason.FAILED, "A load for " + cache + " failed: " + cause, cause);
    }
  }
}
