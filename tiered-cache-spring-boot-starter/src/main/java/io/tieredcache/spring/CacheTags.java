package io.tieredcache.spring;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Tags the entries that the method's {@code @Cacheable} and {@code @CachePut} store, so that {@link
 * EvictTags} or {@link io.tieredcache.TieredCacheManager#invalidateTag} can end them.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.METHOD, ElementType.ANNOTATION_TYPE})
public @interface CacheTags {

  /**
   * A SpEL expression that yields a tag, or a collection or array of tags. It can use the method's
   * arguments, beans, and {@code #result}, which is the value to be stored and may be null. If it
   * throws, the call succeeds and its result is not cached.
   */
  String value();
}
