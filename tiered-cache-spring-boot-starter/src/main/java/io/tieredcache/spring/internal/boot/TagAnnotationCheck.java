package io.tieredcache.spring.internal.boot;

import static org.springframework.core.annotation.AnnotatedElementUtils.findMergedAnnotation;

import io.tieredcache.spring.CacheTags;
import io.tieredcache.spring.EvictTags;
import java.lang.reflect.Method;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.cache.interceptor.CacheAspectSupport;
import org.springframework.cache.interceptor.CachePutOperation;
import org.springframework.cache.interceptor.CacheableOperation;
import org.springframework.core.DefaultParameterNameDiscoverer;
import org.springframework.expression.ParseException;
import org.springframework.expression.spel.SpelNode;
import org.springframework.expression.spel.ast.VariableReference;
import org.springframework.expression.spel.standard.SpelExpressionParser;
import org.springframework.util.ClassUtils;

/**
 * Names mistaken tag annotations at the start. Later they would show only as entries that an
 * eviction has missed.
 */
final class TagAnnotationCheck implements SmartInitializingSingleton {
  private static final Logger log = LoggerFactory.getLogger(TagAnnotationCheck.class);

  private final ConfigurableListableBeanFactory beans;

  /** Several beans may share a method, which is named once. */
  private final Set<String> mistakes = new TreeSet<>();

  TagAnnotationCheck(ConfigurableListableBeanFactory beans) {
    this.beans = beans;
  }

  @Override
  public void afterSingletonsInstantiated() {
    BeanMethods.forEach(beans, this::check);
    mistakes.forEach(mistake -> log.warn("{}", mistake));
  }

  private void check(Method method, Class<?> owner) {
    CacheTags tags = findMergedAnnotation(method, CacheTags.class);
    if (tags != null) {
      checkExpression("@CacheTags", method, tags.value());
      if (!stores(method, owner)) {
        note(
            "@CacheTags",
            method,
            "has no effect, since it tags only what Spring's @Cacheable or @CachePut stores for the"
                + " same method");
      }
    }
    EvictTags eviction = findMergedAnnotation(method, EvictTags.class);
    if (eviction != null) {
      checkExpression("@EvictTags", method, eviction.value());
    }
  }

  /** Asks Spring, since a class, an interface or XML may also make a method cached. */
  private boolean stores(Method method, Class<?> owner) {
    return beans.getBeanProvider(CacheAspectSupport.class).stream()
        .flatMap(aspect -> Stream.ofNullable(aspect.getCacheOperationSource()))
        .flatMap(source -> Stream.ofNullable(source.getCacheOperations(method, owner)))
        .flatMap(Collection::stream)
        .anyMatch(each -> each instanceof CacheableOperation || each instanceof CachePutOperation);
  }

  private void checkExpression(String annotation, Method method, String text) {
    try {
      Set<String> known = variablesOf(method);
      variablesIn(new SpelExpressionParser().parseRaw(text).getAST())
          .filter(name -> !known.contains(name))
          .forEach(
              name ->
                  note(
                      annotation,
                      method,
                      "uses #%s, which names no parameter and so is always null".formatted(name)
                          + ". Correct it, or compile with -parameters"));
    } catch (ParseException | IllegalArgumentException malformed) {
      note(annotation, method, "is no valid expression: " + malformed.getMessage());
    }
  }

  private static Set<String> variablesOf(Method method) {
    Set<String> variables = new HashSet<>(List.of("root", "this", "result"));
    String[] names = new DefaultParameterNameDiscoverer().getParameterNames(method);
    for (int i = 0; i < method.getParameterCount(); i++) {
      variables.addAll(List.of("a" + i, "p" + i));
    }
    Stream.ofNullable(names).flatMap(Stream::of).forEach(variables::add);
    return variables;
  }

  private static Stream<String> variablesIn(SpelNode node) {
    return node instanceof VariableReference
        ? Stream.of(node.toStringAST().substring("#".length()))
        : IntStream.range(0, node.getChildCount())
            .mapToObj(node::getChild)
            .flatMap(TagAnnotationCheck::variablesIn);
  }

  private void note(String annotation, Method method, String mistake) {
    mistakes.add(
        "The %s of %s %s"
            .formatted(annotation, ClassUtils.getQualifiedMethodName(method), mistake));
  }
}
