package io.tieredcache.spring.internal.compat;

import static java.util.Objects.requireNonNull;
import static org.springframework.beans.factory.annotation.BeanFactoryAnnotationUtils.qualifiedBeanOfType;

import com.google.common.base.Suppliers;
import io.tieredcache.spring.internal.annotation.AnnotationCall;
import io.tieredcache.spring.internal.cache.CachedMethod;
import io.tieredcache.spring.internal.cache.MethodTable;
import io.tieredcache.spring.internal.transaction.TagConverter;
import io.tieredcache.spring.internal.transaction.TransactionFences;
import java.beans.PropertyDescriptor;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.BeanUtils;
import org.springframework.beans.BeanWrapperImpl;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.support.DefaultListableBeanFactory;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;
import org.springframework.cache.interceptor.CacheAspectSupport;
import org.springframework.cache.interceptor.CacheEvictOperation;
import org.springframework.cache.interceptor.CacheOperation;
import org.springframework.cache.interceptor.CacheOperationInvocationContext;
import org.springframework.cache.interceptor.CacheOperationSource;
import org.springframework.cache.interceptor.CachePutOperation;
import org.springframework.cache.interceptor.CacheResolver;
import org.springframework.cache.interceptor.CacheableOperation;
import org.springframework.cache.interceptor.SimpleCacheResolver;
import org.springframework.util.StringUtils;

/**
 * Makes each of an aspect's operations name a resolver of ours, which asks the one that the
 * annotation meant and hands out views. Replacing the aspect's default resolver would miss the
 * annotations that name a {@code cacheManager} or {@code cacheResolver}.
 */
final class FencedOperationSource implements CacheOperationSource {
  private final CacheAspectSupport aspect;
  private final CacheOperationSource source;
  private final MethodTable methods;
  private final Supplier<TransactionFences> fences;

  /** The application's beans and our resolvers. Only the aspect sees the latter. */
  final DefaultListableBeanFactory beans;

  private final Map<CacheOperation, CacheOperation> copies = new ConcurrentHashMap<>();

  /**
   * AspectJ's aspect is one for the whole JVM, so an earlier context may have fenced it already.
   */
  FencedOperationSource(
      CacheAspectSupport aspect,
      BeanFactory application,
      MethodTable methods,
      Supplier<TransactionFences> fences) {
    CacheOperationSource given = requireNonNull(aspect.getCacheOperationSource());
    this.source = given instanceof FencedOperationSource earlier ? earlier.source : given;
    this.aspect = aspect;
    this.methods = methods;
    this.fences = fences;
    this.beans = new DefaultListableBeanFactory(application);
  }

  @Override
  public boolean isCandidateClass(Class<?> targetClass) {
    return source.isCandidateClass(targetClass);
  }

  @Override
  public @Nullable Collection<CacheOperation> getCacheOperations(
      Method method, @Nullable Class<?> targetClass) {
    Collection<CacheOperation> operations = source.getCacheOperations(method, targetClass);
    if (operations == null) {
      return null;
    }
    List<CacheOperation> fenced = new ArrayList<>(operations.size());
    for (CacheOperation operation : operations) {
      CacheOperation copy = copies.get(operation);
      fenced.add(copy != null ? copy : copies.computeIfAbsent(operation, this::copy));
    }
    return fenced;
  }

  /**
   * Fails if a later Spring has an attribute that its builder cannot set, which a copy would lose.
   */
  static void checkCanCopy(CacheOperation.Builder builder) {
    for (PropertyDescriptor read : BeanUtils.getPropertyDescriptors(builder.build().getClass())) {
      String name = read.getName();
      if (!name.matches("class|toString|cacheNames")
          && !new BeanWrapperImpl(builder).isWritableProperty(name)) {
        throw new IllegalStateException(
            "Tiered Cache cannot copy the attribute "
                + name
                + " of Spring's cache annotations. Upgrade Tiered Cache");
      }
    }
  }

  private CacheOperation copy(CacheOperation operation) {
    CacheOperation.Builder copy;
    if (operation instanceof CacheableOperation) {
      copy = new CacheableOperation.Builder();
    } else if (operation instanceof CachePutOperation) {
      copy = new CachePutOperation.Builder();
    } else if (operation instanceof CacheEvictOperation) {
      copy = new CacheEvictOperation.Builder();
    } else {
      return operation;
    }
    BeanUtils.copyProperties(operation, copy, "name", "cacheNames");
    if (StringUtils.hasText(operation.getName())) {
      copy.setName(operation.getName());
    }
    if (operation.getCacheResolver().equals(TagConverter.RESOLVER)
        && StringUtils.hasText(operation.getKey())) {
      // Spring refuses a null key, but a null in a list just names no tag.
      copy.setKey("{" + operation.getKey() + "}");
    }
    copy.setCacheNames(operation.getCacheNames().toArray(String[]::new));
    copy.setCacheResolver(register(operation.getCacheManager(), operation.getCacheResolver()));
    return copy.build();
  }

  /** Returns the name of our resolver for annotations that name these beans. */
  private synchronized String register(String manager, String resolver) {
    String name = "tieredCache(" + manager + "," + resolver + ")";
    if (!beans.containsLocalBean(name)) {
      beans.registerSingleton(name, new Resolver(Suppliers.memoize(() -> find(manager, resolver))));
    }
    return name;
  }

  private CacheResolver find(String manager, String resolver) {
    if (StringUtils.hasText(resolver)) {
      return qualifiedBeanOfType(beans, CacheResolver.class, resolver);
    }
    return StringUtils.hasText(manager)
        ? new SimpleCacheResolver(qualifiedBeanOfType(beans, CacheManager.class, manager))
        : requireNonNull(aspect.getCacheResolver(), "No CacheResolver or CacheManager is set");
  }

  private final class Resolver implements CacheResolver {
    private final Supplier<CacheResolver> meant;

    Resolver(Supplier<CacheResolver> meant) {
      this.meant = meant;
    }

    @Override
    public Collection<? extends Cache> resolveCaches(CacheOperationInvocationContext<?> context) {
      CachedMethod method = methods.get(context.getMethod(), context.getTarget().getClass());
      var tags = method.tags == null ? null : method.tags.bindTo(context, beans);
      AnnotationCall call =
          context.getOperation() instanceof CacheableOperation
              ? AnnotationCall.reading(method, tags)
              : AnnotationCall.changing(method, tags, fences.get(), fences.get().snapshot(null));
      return call.viewsOf(meant.get().resolveCaches(context));
    }

    /** Spring names the resolver in its errors. */
    @Override
    public String toString() {
      return meant.get().toString();
    }
  }
}
