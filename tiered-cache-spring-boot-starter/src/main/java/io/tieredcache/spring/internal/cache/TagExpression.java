package io.tieredcache.spring.internal.cache;

import io.tieredcache.spring.CacheTags;
import io.tieredcache.spring.internal.transaction.TagConverter;
import java.lang.reflect.Method;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.cache.interceptor.CacheOperationInvocationContext;
import org.springframework.context.expression.BeanFactoryResolver;
import org.springframework.context.expression.MethodBasedEvaluationContext;
import org.springframework.core.DefaultParameterNameDiscoverer;
import org.springframework.core.ParameterNameDiscoverer;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.expression.Expression;
import org.springframework.expression.spel.SpelEvaluationException;
import org.springframework.expression.spel.standard.SpelExpressionParser;
import org.springframework.util.ClassUtils;

/** A method's {@link CacheTags}, parsed. */
public final class TagExpression {
  private static final Logger log = LoggerFactory.getLogger(TagExpression.class);
  private static final ParameterNameDiscoverer NAMES = new DefaultParameterNameDiscoverer();

  private final Method method;
  private final Expression expression;
  private final AtomicBoolean warned = new AtomicBoolean();

  private TagExpression(Method method, String text) {
    this.method = method;
    this.expression = new SpelExpressionParser().parseExpression(text);
  }

  /** Returns null if the method has no such annotation. */
  static @Nullable TagExpression of(Method method) {
    CacheTags tags = AnnotatedElementUtils.findMergedAnnotation(method, CacheTags.class);
    return tags == null ? null : new TagExpression(method, tags.value());
  }

  /** Returns the tags of one call. */
  public Bound bindTo(CacheOperationInvocationContext<?> call, BeanFactory beans) {
    return new Bound(call, beans);
  }

  /**
   * The expression with the arguments of one call. If it fails, this throws {@link
   * IllegalArgumentException}.
   */
  public final class Bound implements Function<@Nullable Object, Set<String>> {
    private final CacheOperationInvocationContext<?> call;
    private final BeanFactory beans;

    private Bound(CacheOperationInvocationContext<?> call, BeanFactory beans) {
      this.call = call;
      this.beans = beans;
    }

    @Override
    public Set<String> apply(@Nullable Object result) {
      var context = new MethodBasedEvaluationContext(call, method, call.getArgs(), NAMES);
      context.setBeanResolver(new BeanFactoryResolver(beans));
      context.setVariable("result", result);
      try {
        return TagConverter.tagsIn(expression.getValue(context));
      } catch (RuntimeException e) {
        // SpEL's message may quote the result, which must not reach a log.
        Object problem =
            e instanceof SpelEvaluationException spel
                ? spel.getMessageCode()
                : e.getClass().getName();
        throw new IllegalArgumentException(
            "the @CacheTags of "
                + ClassUtils.getQualifiedMethodName(method)
                + " failed with "
                + problem
                + ". In SpEL, text needs single quotes, and a result that may be null needs"
                + " #result?.name");
      }
    }

    /** Returns null if the expression throws. No tag would end the result, so it is not cached. */
    public @Nullable Set<String> tryApply(@Nullable Object result) {
      try {
        return apply(result);
      } catch (IllegalArgumentException e) {
        if (!warned.getAndSet(true)) {
          log.warn("Some results are not cached, because {}", e.getMessage());
        }
        return null;
      }
    }
  }
}
