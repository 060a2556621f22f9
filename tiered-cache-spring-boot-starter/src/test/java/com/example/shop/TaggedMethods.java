package com.example.shop;

import io.tieredcache.spring.CacheTags;
import io.tieredcache.spring.EvictTags;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.springframework.cache.annotation.CacheConfig;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.CachePut;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.stereotype.Service;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Each kind of method with tags. A result is its own tag. */
@Service
@CacheConfig(cacheNames = "tagged")
public class TaggedMethods {
  @Cacheable(key = "#key")
  @CacheTags("{#key, #result}")
  public String plain(String key, Supplier<String> body) {
    return body.get();
  }

  @Cacheable(key = "#key", sync = true)
  @CacheTags("{#key, #result}")
  public String sync(String key, Supplier<String> body) {
    return body.get();
  }

  @Cacheable(key = "#key")
  @CacheTags("{#key, #result}")
  public CompletableFuture<String> future(String key, Supplier<String> body) {
    return CompletableFuture.supplyAsync(body);
  }

  @Cacheable(key = "#key", sync = true)
  @CacheTags("{#key, #result}")
  public Mono<String> syncMono(String key, Supplier<String> body) {
    return Mono.fromSupplier(body);
  }

  @Cacheable(key = "#key")
  @CacheTags("{#key, #result}")
  public Flux<String> flux(String key, Supplier<String> body) {
    return Mono.fromSupplier(body).flux();
  }

  @Cacheable(cacheNames = "refreshed", key = "#key", sync = true)
  @CacheTags("#result")
  public String refreshed(String key, Supplier<String> body) {
    return body.get();
  }

  @CachePut(key = "#key")
  @CacheTags("#result.substring(1)")
  public String put(String key, Supplier<String> body) {
    return body.get();
  }

  @Cacheable(key = "#key")
  @CacheTags("#result.noSuchProperty")
  public String broken(String key, Supplier<String> body) {
    return body.get();
  }

  @EvictTags("#tags")
  public void evict(Object tags) {}

  @EvictTags(value = "#result", condition = "#wanted")
  public Mono<String> evictResult(Mono<String> work, boolean wanted) {
    return work;
  }

  @CacheEvict(key = "#key")
  @EvictTags(value = "#tag", beforeInvocation = true)
  public void evictBoth(String key, String tag, Runnable body) {
    body.run();
  }
}
