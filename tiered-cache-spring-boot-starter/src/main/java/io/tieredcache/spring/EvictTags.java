package io.tieredcache.spring;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.core.annotation.AliasFor;

/**
 * Invalidates tags in all caches of the namespace. It is a {@link CacheEvict} whose key names tags,
 * so it waits for a transaction's commit and for an asynchronous result in the same way.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.METHOD, ElementType.ANNOTATION_TYPE})
@CacheEvict(cacheResolver = "tieredCacheTags")
public @interface EvictTags {

  /**
   * A SpEL expression that yields a tag, or a collection or array of tags. Null names no tag. It
   * can use all that {@link CacheEvict#key} can.
   */
  @AliasFor(annotation = CacheEvict.class, attribute = "key")
  String value();

  /** See {@link CacheEvict#condition}. */
  @AliasFor(annotation = CacheEvict.class)
  String condition() default "";

  /** See {@link CacheEvict#beforeInvocation}. */
  @AliasFor(annotation = CacheEvict.class)
  boolean beforeInvocation() default false;
}
