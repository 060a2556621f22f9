package io.tieredcache.spring.internal.annotation;

import static java.util.Objects.requireNonNull;

import io.tieredcache.spring.internal.cache.CachedMethod;
import io.tieredcache.spring.internal.transaction.ReactiveTransaction;
import io.tieredcache.spring.internal.transaction.Scope;
import io.tieredcache.spring.internal.transaction.TransactionFences;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInterceptor;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.springframework.core.ReactiveAdapter;
import org.springframework.core.ReactiveAdapterRegistry;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

/**
 * The part of a {@link MethodCall} whose result has subscribers. Spring evaluates the annotations
 * as the method is called, but only a subscriber brings a transaction. So keys are still made at
 * the call, and the views learn here when and in which scope to use them.
 */
final class ReactiveCall {
  private final MethodCall call;
  private final Supplier<TransactionFences> fences;

  /** Completes once Spring's operators listen, so that the method runs where a lookup ends. */
  final CompletableFuture<Scope> firstSubscription = new CompletableFuture<>();

  private final Queue<Scope> subscriptions = new ConcurrentLinkedQueue<>();
  private final AtomicBoolean subscribed = new AtomicBoolean();

  // Written only while Spring assembles the result.
  private final List<Consumer<Scope>> onSubscribing = new ArrayList<>();

  private volatile boolean everTransactional;
  private volatile boolean succeeded;

  /** The first subscriber's, if it has a transaction. */
  private volatile ContextView firstContext = Context.empty();

  // Guarded by this. Spring's chain of advice can run only once.
  private boolean invoked;
  private @Nullable Object returned;
  private @Nullable Throwable thrown;

  ReactiveCall(MethodCall call, Supplier<TransactionFences> fences) {
    this.call = call;
    this.fences = fences;
  }

  /** Lets Spring assemble the result around the method, and watches who subscribes to it. */
  @Nullable Object run(MethodInterceptor spring) throws Throwable {
    return switch (call.method.style) {
      case SUSPENDING ->
          Mono.deferContextual(context -> Mono.fromDirect(runSuspending(spring, context)));
      case SUSPENDING_FLOW -> Flux.deferContextual(context -> runSuspending(spring, context));
      default -> watch(call.intercept(spring));
    };
  }

  /**
   * Spring looks a suspending function's key up as it is called, so all of that waits for the
   * subscriber here. The proxy subscribes at once, on the same thread.
   */
  private Publisher<?> runSuspending(MethodInterceptor spring, ContextView context) {
    Scope scope = scopeOf(context);
    firstSubscription.complete(scope);
    try {
      Object result = call.intercept(spring);
      if (result instanceof Publisher<?> publisher) {
        return enter(publisher, scope);
      }
      boolean many = call.method.style == CachedMethod.Style.SUSPENDING_FLOW;
      return enter(
          many && result instanceof Iterable<?> hit
              ? Flux.fromIterable(hit)
              : Mono.justOrEmpty(result),
          scope);
    } catch (Throwable e) {
      return Mono.error(e);
    }
  }

  private @Nullable Object watch(@Nullable Object result) {
    if (result == null || !call.usesOurCaches) {
      return result;
    }
    Publisher<?> publisher = adapterOf(result.getClass()).toPublisher(result);
    Class<?> declared = call.getMethod().getReturnType();
    ReactiveAdapter adapter = adapterOf(declared.isInstance(result) ? result.getClass() : declared);
    Function<ContextView, Publisher<?>> subscribe =
        context -> mayReplay() ? enter(publisher, scopeOf(context)) : withoutCache();
    return adapter.fromPublisher(
        adapter.isMultiValue()
            ? Flux.deferContextual(subscribe::apply)
            : Mono.deferContextual(context -> Mono.fromDirect(subscribe.apply(context))));
  }

  private static ReactiveAdapter adapterOf(Class<?> type) {
    return requireNonNull(ReactiveAdapterRegistry.getSharedInstance().getAdapter(type));
  }

  /**
   * What Spring assembles around a miss serves one subscriber. A later one, as of {@code retry()},
   * would get a {@code NullPointerException} or the first one's error.
   */
  private boolean mayReplay() {
    return !subscribed.getAndSet(true) || call.changesCaches || (succeeded && !isInvoked());
  }

  private Publisher<?> withoutCache() {
    try {
      Object result = requireNonNull(invokeOnce());
      return adapterOf(result.getClass()).toPublisher(result);
    } catch (Throwable e) {
      return Mono.error(e);
    }
  }

  private Scope scopeOf(ContextView context) {
    Scope scope = Scope.of(ReactiveTransaction.of(context, fences.get().reactive));
    if (scope.transaction() != null) {
      everTransactional = true;
      if (!firstSubscription.isDone()) {
        firstContext = context;
      }
    }
    return scope;
  }

  private <T> Publisher<T> enter(Publisher<T> result, Scope scope) {
    onSubscribing.forEach(action -> action.accept(scope));
    subscriptions.add(scope);
    return subscriber -> {
      ending(result)
          .onErrorMap(call::noteAsyncFailure)
          .doFinally(signal -> subscriptions.remove(scope))
          .contextWrite(own -> own.put(this, true))
          .subscribe(subscriber);
      firstSubscription.complete(scope);
    };
  }

  /** A {@code Mono} ends with its value, so a change that failed must be thrown ahead of that. */
  private <T> Flux<T> ending(Publisher<T> result) {
    Runnable end =
        () -> {
          call.throwFailure();
          succeeded = true;
        };
    return result instanceof Mono<T> mono
        ? mono.doOnSuccess(value -> end.run()).flux()
        : Flux.from(result).doOnComplete(end);
  }

  /** Runs the action ahead of each subscription. */
  void onSubscribing(Consumer<Scope> action) {
    onSubscribing.add(action);
  }

  /** Returns the scopes in which the running subscriptions began, if any ever had a transaction. */
  @Nullable List<Scope> transactionalScopes() {
    return everTransactional ? List.copyOf(subscriptions) : null;
  }

  /** Runs the method for Spring, which after an asynchronous lookup takes only Reactor's types. */
  @Nullable Object proceed() throws Throwable {
    Object result = invokeOnce();
    if (result == null || !call.usesOurCaches) {
      return result;
    }
    ReactiveAdapter adapter = adapterOf(result.getClass());
    Publisher<?> publisher = adapter.toPublisher(result);
    return adapter.isMultiValue()
        ? Flux.from(publisher).contextWrite(this::restore)
        : Mono.from(publisher).contextWrite(this::restore);
  }

  /** For {@code sync=true}, and for a {@code Flux} before version 7, Spring drops the context. */
  private Context restore(Context context) {
    return context.hasKey(this) ? context : context.putAll(firstContext);
  }

  private synchronized boolean isInvoked() {
    return invoked;
  }

  private synchronized @Nullable Object invokeOnce() throws Throwable {
    if (!invoked) {
      invoked = true;
      try {
        returned = call.runMethod();
      } catch (Throwable e) {
        thrown = e;
      }
    }
    if (thrown != null) {
      throw thrown;
    }
    return returned;
  }
}
