package io.tieredcache.adapter;

import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The work that a thread is inside of, innermost first: blocking calls, loaders, the functions of
 * atomic updates, and whatever an adapter adds. It is the one way in which a cache call learns that
 * it is nested in another, and so might wait for itself.
 *
 * <p>As an executor, a scope runs a task inside itself, on the submitting thread. So code that has
 * its work done on another thread captures {@link #current} and executes the work in it there.
 */
public final class LoadScope implements Executor {
  /** The scope of a thread that is inside of nothing. */
  public static final LoadScope NONE = new LoadScope(() -> false, null);

  private static final ThreadLocal<@Nullable LoadScope> current = new ThreadLocal<>();

  /** Something that holds keys or a place at the origin while it runs user code. */
  public interface Work {
    /** Returns false once the work has ended. Scopes that outlive it then ignore it. */
    boolean isRunning();

    /** Called on each thread that begins, or stops, to execute a task directly inside this work. */
    default void onThread(boolean entering) {}
  }

  private final Work work;
  private final @Nullable LoadScope outer;

  private LoadScope(Work work, @Nullable LoadScope outer) {
    this.work = work;
    this.outer = outer;
  }

  /** Returns this thread's scope. */
  public static LoadScope current() {
    return requireNonNullElse(current.get(), NONE);
  }

  /** Returns the scope of work that is nested in this one. */
  public LoadScope with(Work inner) {
    LoadScope running = this;
    while (running != null && !running.work.isRunning()) {
      running = running.outer;
    }
    return new LoadScope(inner, running);
  }

  /** Returns the innermost running work that has this type and passes the test, if there is any. */
  public <T extends Work> @Nullable T find(Class<T> type, Predicate<? super T> test) {
    for (LoadScope scope = this; scope != null; scope = scope.outer) {
      if (type.isInstance(scope.work) && scope.work.isRunning()) {
        T found = type.cast(scope.work);
        if (test.test(found)) {
          return found;
        }
      }
    }
    return null;
  }

  /** Returns all running work of this type, innermost first. */
  public <T extends Work> List<T> findAll(Class<T> type) {
    List<T> found = new ArrayList<>();
    for (LoadScope scope = this; scope != null; scope = scope.outer) {
      if (type.isInstance(scope.work) && scope.work.isRunning()) {
        found.add(type.cast(scope.work));
      }
    }
    return found;
  }

  /** Returns whether this scope is inside of that work, and the work is still running. */
  public boolean contains(Work outerWork) {
    return find(Work.class, outerWork::equals) != null;
  }

  /** Runs a task inside this scope, on this thread, and returns its result. */
  public <T extends @Nullable Object> T call(Supplier<T> task) {
    LoadScope before = current.get();
    current.set(this);
    work.onThread(true);
    try {
      return task.get();
    } finally {
      work.onThread(false);
      current.set(before);
    }
  }

  @Override
  public void execute(Runnable task) {
    this.<@Nullable Void>call(
        () -> {
          task.run();
          return null;
        });
  }
}
