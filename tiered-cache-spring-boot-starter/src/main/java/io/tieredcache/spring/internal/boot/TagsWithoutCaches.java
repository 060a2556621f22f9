package io.tieredcache.spring.internal.boot;

import io.tieredcache.spring.internal.transaction.TagConverter;
import java.util.List;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.cache.CacheManager;
import org.springframework.cache.interceptor.CacheResolver;
import org.springframework.cache.support.NoOpCache;
import org.springframework.cache.support.NoOpCacheManager;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.util.ClassUtils;

/**
 * Answers {@code @EvictTags} while the starter does not have Spring's caches. If caching is off,
 * there is nothing to evict. Another provider's entries would stay, so then the call fails.
 */
@Configuration(proxyBeanMethods = false)
class TagsWithoutCaches {
  @Bean(name = TagConverter.RESOLVER, autowireCandidate = false)
  @ConditionalOnMissingBean(name = TagConverter.RESOLVER)
  CacheResolver tieredCacheTags(ObjectProvider<CacheManager> managers) {
    return call -> {
      if (managers.getIfUnique() instanceof NoOpCacheManager) {
        return List.of(new NoOpCache(TagConverter.RESOLVER));
      }
      throw new IllegalStateException(
          "The @EvictTags of "
              + ClassUtils.getQualifiedMethodName(call.getMethod())
              + " needs Tiered Cache, but another provider has Spring's caches. Set"
              + " tieredcache.redis, and remove spring.cache.type and spring.cache.jcache.provider");
    };
  }
}
