package io.tieredcache.spring;

import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.springframework.cache.interceptor.CacheOperationInvoker;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

/**
 * One call of a method that returns a {@code Mono} or {@code Flux}. Spring evaluates the
 * annotations as the method is called, but only a subscriber brings a transaction. So keys are
 * still made at the call, and the {@link Invocation}s learn here when and in which scope to use
 * them.
 */
final class ReactiveCall implements CacheOperationInvoker {
  private static final ThreadLocal<@Nullable ReactiveCall> assembling = new ThreadLocal<>();

  private final CacheOperationInvoker method;
  private final CompletableFuture<Scope> firstSubscription = new CompletableFuture<>();
  private final Queue<Scope> subscriptions = new ConcurrentLinkedQueue<>();

  // Written only before the result is returned.
  private final List<Consumer<Scope>> onSubscribing = new ArrayList<>();
  private @Nullable SpringCache anyCache;

  private volatile boolean everTransactional;

  /** The first subscriber's, if it has a transaction. */
  private volatile ContextView firstContext = Context.empty();

  private ReactiveCall(CacheOperationInvoker method) {
    this.method = method;
  }

  static boolean suits(Method method) {
    Class<?> type = method.getReturnType();
    return type == Mono.class || type == Flux.class || type == Publisher.class;
  }

  /** Lets Spring assemble the result around the method, and watches who subscribes to it. */
  static @Nullable Object execute(
      CacheOperationInvoker method, Function<CacheOperationInvoker, @Nullable Object> spring) {
    ReactiveCall call = new ReactiveCall(method);
    ReactiveCall outer = assembling.get();
    assembling.set(call);
    try {
      return call.watch(spring.apply(call));
    } finally {
      assembling.set(outer);
    }
  }

  /** Returns the call for which Spring is resolving caches. */
  static @Nullable ReactiveCall current() {
    return assembling.get();
  }

  void uses(SpringCache cache) {
    anyCache = cache;
  }

  /** Runs the action ahead of each subscription. */
  void onSubscribing(Consumer<Scope> action) {
    onSubscribing.add(action);
  }

  /** Completes once Spring's operators listen, so that the method runs where a lookup ends. */
  CompletableFuture<Scope> firstSubscription() {
    return firstSubscription;
  }

  /** Returns the scopes in which the running subscriptions began, if any ever had a transaction. */
  @Nullable List<Scope> transactionalScopes() {
    return everTransactional ? List.copyOf(subscriptions) : null;
  }

  private @Nullable Object watch(@Nullable Object result) {
    SpringCache cache = anyCache;
    if (cache == null || !(result instanceof Publisher<?> publisher)) {
      return result;
    }
    return result instanceof Mono
        ? Mono.deferContextual(context -> Mono.fromDirect(enter(publisher, context, cache)))
        : Flux.deferContextual(context -> enter(publisher, context, cache));
  }

  private <T> Publisher<T> enter(Publisher<T> result, ContextView context, SpringCache cache) {
    Scope scope = Scope.of(ContextTransaction.of(context, cache.snapshots, cache.workers));
    onSubscribing.forEach(action -> action.accept(scope));
    subscriptions.add(scope);
    if (scope.transaction() != null) {
      everTransactional = true;
      if (!firstSubscription.isDone()) {
        firstContext = context;
      }
    }
    return subscriber -> {
      Flux.from(result)
          .doFinally(signal -> subscriptions.remove(scope))
          .contextWrite(own -> own.put(this, true))
          .subscribe(subscriber);
      firstSubscription.complete(scope);
    };
  }

  @Override
  public @Nullable Object invoke() {
    Object result = method.invoke();
    if (result instanceof Mono<?> mono) {
      return mono.contextWrite(this::restore);
    }
    return result instanceof Publisher<?> many
        ? Flux.from(many).contextWrite(this::restore)
        : result;
  }

  /** For {@code sync=true}, and for a {@code Flux} before version 7, Spring drops the context. */
  private Context restore(Context context) {
    return context.hasKey(this) ? context : context.putAll(firstContext);
  }
}
