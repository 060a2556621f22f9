package com.example.shop;

import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.springframework.cache.annotation.CacheConfig;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.CachePut;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.data.domain.Page;
import org.springframework.data.domain.Pageable;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.annotation.Transactional;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Each kind of cached method, with a body that the test supplies. */
@Service
@CacheConfig(cacheNames = "products")
public class Methods {
  private final Products products;
  private final AtomicInteger queries = new AtomicInteger();

  Methods(Products products) {
    this.products = products;
  }

  @Cacheable(key = "#id")
  public Object plain(long id, Callable<?> body) throws Exception {
    return body.call();
  }

  @Cacheable(key = "#id", cacheManager = "tieredCaches")
  public Object namedManager(long id, Callable<?> body) throws Exception {
    return body.call();
  }

  @Cacheable(key = "#id", sync = true)
  public Object sync(long id, Callable<?> body) throws Exception {
    return body.call();
  }

  @Cacheable(key = "#id")
  public CompletableFuture<?> future(long id, Supplier<CompletableFuture<?>> body) {
    return body.get();
  }

  @Cacheable(key = "#id", sync = true)
  public CompletableFuture<?> syncFuture(long id, Supplier<CompletableFuture<?>> body) {
    return body.get();
  }

  @Cacheable(key = "#id")
  public Mono<?> mono(long id, Mono<?> body) {
    return body;
  }

  @Cacheable(key = "#id", sync = true)
  public Mono<?> syncMono(long id, Mono<?> body) {
    return body;
  }

  @Cacheable(key = "#id")
  public Flux<?> flux(long id, Flux<?> body) {
    return body;
  }

  @Cacheable(key = "#id", sync = true)
  public Flux<?> syncFlux(long id, Flux<?> body) {
    return body;
  }

  @Cacheable(cacheNames = "refreshed", key = "#id", sync = true)
  public Object refreshed(long id, Callable<?> body) throws Exception {
    return body.call();
  }

  @Cacheable(cacheNames = "strict", key = "#id")
  public Object strict(long id, Callable<?> body) throws Exception {
    return body.call();
  }

  @Cacheable(cacheNames = "hasty", key = "#id", sync = true)
  public Object hasty(long id, Callable<?> body) throws Exception {
    return body.call();
  }

  @Cacheable(cacheNames = "prices", key = "#id")
  public Integer price(long id, Callable<Integer> body) throws Exception {
    return body.call();
  }

  @Cacheable("searches")
  public Page<Offer> search(String words, Thread.State filter, Pageable page) {
    queries.incrementAndGet();
    return products.findAll(page).map(Offer::of);
  }

  public int queries() {
    return queries.get();
  }

  @CachePut(key = "#id")
  public Object put(long id, Object value) {
    return value;
  }

  @CachePut(key = "#id")
  public Object putResultOf(long id, Supplier<?> body) {
    return body.get();
  }

  @CachePut(key = "#id")
  public CompletableFuture<?> putAfter(long id, CompletableFuture<?> work) {
    return work;
  }

  @CacheEvict(key = "#id")
  public void evict(long id) {}

  @CacheEvict(key = "#id", beforeInvocation = true)
  public void evictFirst(long id) {}

  @CacheEvict(key = "#id")
  public CompletableFuture<?> evictAfter(long id, CompletableFuture<?> work) {
    return work;
  }

  @CacheEvict(allEntries = true)
  public void evictAll() {}

  @CacheEvict(key = "#id")
  @Transactional(propagation = Propagation.REQUIRES_NEW)
  public void repriceApart(long id, int price) {
    products.findById(id).orElseThrow().setPrice(price);
  }

  @CacheEvict(key = "#id")
  @Transactional
  public void evictAround(long id, Runnable body) {
    body.run();
  }

  @CachePut(key = "#id")
  @Transactional
  public Object putAround(long id, Supplier<?> body) {
    return body.get();
  }
}
