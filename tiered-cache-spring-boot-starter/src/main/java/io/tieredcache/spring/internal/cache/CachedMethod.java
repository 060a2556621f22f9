package io.tieredcache.spring.internal.cache;

import com.google.common.reflect.TypeParameter;
import com.google.common.reflect.TypeToken;
import java.lang.reflect.Method;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.lang.reflect.WildcardType;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.core.KotlinDetector;
import org.springframework.core.ReactiveAdapter;
import org.springframework.core.ReactiveAdapterRegistry;
import org.springframework.util.ClassUtils;

/** What the signature of an annotated method says about how its result is cached. */
public final class CachedMethod {
  /** Stands for code that calls a cache itself, and so declares nothing. */
  static final CachedMethod NONE = new CachedMethod("a direct call", Style.PLAIN, Object.class);

  private static final Logger log = LoggerFactory.getLogger(CachedMethod.class);
  private static final boolean HAS_REACTOR = isPresent("reactor.core.publisher.Mono");
  private static final boolean HAS_COROUTINES = isPresent("kotlinx.coroutines.reactor.MonoKt");
  private static final String FLOW = "kotlinx.coroutines.flow.Flow";

  public enum Style {
    /** Returns a value or a future. */
    PLAIN,
    /** Returns a {@code Mono}, a {@code Flux} or the like. */
    PUBLISHER,
    /** Is a suspending function, which Spring's proxies turn into a {@code Mono}. */
    SUSPENDING,
    /** Is a suspending function that returns a {@code Flow}, which they turn into a Flux. */
    SUSPENDING_FLOW;

    public boolean hasSubscriber() {
      return this != PLAIN;
    }
  }

  public final Style style;

  /** The type of what is stored: the result less its {@code Optional}, future or publisher. */
  final ResultType stored;

  /** Null unless the method has {@code @CacheTags}. */
  public final @Nullable TagExpression tags;

  private final String name;
  private final AtomicBoolean metOtherType = new AtomicBoolean();

  private CachedMethod(String name, Style style, Type stored) {
    this(name, style, stored, null);
  }

  private CachedMethod(Method method, Style style, Type stored) {
    this(ClassUtils.getQualifiedMethodName(method), style, stored, TagExpression.of(method));
  }

  private CachedMethod(String name, Style style, Type stored, @Nullable TagExpression tags) {
    this.tags = tags;
    this.name = name;
    this.style = style;
    this.stored = ResultType.of(stored);
  }

  private static boolean isPresent(String className) {
    return ClassUtils.isPresent(className, CachedMethod.class.getClassLoader());
  }

  /** Describes a method with Spring's own annotations. */
  public static CachedMethod unwrapping(Method method, TypeToken<?> owner) {

    if (HAS_REACTOR && HAS_COROUTINES && KotlinDetector.isSuspendingFunction(method)) {
      TypeToken<?> result = owner.resolveType(resultOfSuspending(method));
      return result.getRawType().getName().equals(FLOW)
          ? new CachedMethod(method, Style.SUSPENDING_FLOW, listOf(elementOf(result)))
          : new CachedMethod(method, Style.SUSPENDING, result.getType());
    }
    TypeToken<?> result = owner.resolveType(method.getGenericReturnType());
    Class<?> raw = result.getRawType();
    if (raw == Optional.class || CompletableFuture.class.isAssignableFrom(raw)) {
      Class<?> holder = raw == Optional.class ? raw : CompletableFuture.class;
      return new CachedMethod(method, Style.PLAIN, ResultType.argument(result, holder, 0));
    }
    ReactiveAdapter adapter =
        HAS_REACTOR && !CompletionStage.class.isAssignableFrom(raw)
            ? ReactiveAdapterRegistry.getSharedInstance().getAdapter(raw)
            : null;
    return adapter == null
        ? new CachedMethod(method, Style.PLAIN, result.getType())
        : new CachedMethod(method, Style.PUBLISHER, publishedBy(result, adapter));
  }

  /** Describes a method with JSR-107's annotations, whose result Spring stores as it is. */
  public static CachedMethod verbatim(Method method, TypeToken<?> owner) {
    return new CachedMethod(
        ClassUtils.getQualifiedMethodName(method),
        Style.PLAIN,
        owner.resolveType(method.getGenericReturnType()).getType());
  }

  /** Describes the exceptions of a method, which JSR-107 can cache too. */
  public static CachedMethod thrownBy(Method method, TypeToken<?> owner) {
    return new CachedMethod(
        ClassUtils.getQualifiedMethodName(method), Style.PLAIN, Throwable.class);
  }

  /** Kotlin compiles {@code suspend fun f(): T} to {@code Object f(Continuation<? super T>)}. */
  private static Type resultOfSuspending(Method method) {
    Type last = method.getGenericParameterTypes()[method.getParameterCount() - 1];
    return last instanceof ParameterizedType continuation
            && continuation.getActualTypeArguments()[0] instanceof WildcardType result
            && result.getLowerBounds().length == 1
        ? result.getLowerBounds()[0]
        : Object.class;
  }

  /** A bare {@code Publisher} may be a {@code Mono} or a {@code Flux}, so it says nothing. */
  private static Type publishedBy(TypeToken<?> publisher, ReactiveAdapter adapter) {
    if (publisher.getRawType().getName().equals("org.reactivestreams.Publisher")) {
      return Object.class;
    }
    TypeToken<?> element = elementOf(publisher);
    return adapter.isMultiValue() ? listOf(element) : element.getType();
  }

  private static TypeToken<?> elementOf(TypeToken<?> publisher) {
    Class<?> raw = publisher.getRawType();
    return TypeToken.of(
        raw.getTypeParameters().length == 1
            ? ResultType.argument(publisher, raw, 0)
            : Object.class);
  }

  private static <T> Type listOf(TypeToken<T> element) {
    return new TypeToken<List<T>>() {}.where(new TypeParameter<T>() {}, element).getType();
  }

  /** Returns whether the method could have returned a cached value. */
  public boolean canReturn(@Nullable Object value) {
    boolean accepted = stored.accepts(value);
    if (!accepted && !metOtherType.getAndSet(true)) {
      log.info(
          "A cached value is not the {} that {} returns; such values count as misses",
          stored.declared().getTypeName(),
          name);
    }
    return accepted;
  }
}
