package io.tieredcache.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.example.shop.Catalog;
import com.example.shop.Methods;
import com.example.shop.Offer;
import com.example.shop.Product;
import com.example.shop.Products;
import com.example.shop.Shop;
import io.tieredcache.TieredCache;
import io.tieredcache.TieredCacheManager;
import io.tieredcache.adapter.CacheAccess;
import io.tieredcache.testkit.KafkaServer;
import io.tieredcache.testkit.Link;
import io.tieredcache.testkit.RedisServer;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.support.TransactionTemplate;

/** One of the two running shops that the tests share. They share a database, Redis and Kafka. */
final class Instance {
  static final Duration PATIENCE = Duration.ofSeconds(30);

  private static final String NAMESPACE = "shop-" + UUID.randomUUID();

  static final Instance A = new Instance();
  static final Instance B = new Instance();

  final Link redisLink = Link.to(RedisServer.shared());
  final ConfigurableApplicationContext context =
      new SpringApplicationBuilder(Shop.class)
          .profiles("test")
          .run(
              "--REDIS_URL=" + redisLink.redisUri(),
              "--KAFKA_BROKERS=" + KafkaServer.shared().bootstrapServers(),
              "--spring.application.name=" + NAMESPACE);
  final TieredCacheManager manager = context.getBean(TieredCacheManager.class);
  final Catalog catalog = context.getBean(Catalog.class);
  final Methods methods = context.getBean(Methods.class);
  final Products products = context.getBean(Products.class);

  private Instance() {
    awaitHealth();
  }

  void awaitHealth() {
    await()
        .atMost(PATIENCE.multipliedBy(2))
        .untilAsserted(() -> assertThat(manager.health().problems()).isEmpty());
  }

  /** Adds a product that costs 10, and returns its id. */
  static long newProduct() {
    Product product = new Product();
    product.setPrice(10);
    return A.products.save(product).getId();
  }

  /** Runs code on another thread, outside this one's transaction, and waits for it. */
  static void elsewhere(Runnable code) {
    CompletableFuture.runAsync(code, task -> new Thread(task).start()).join();
  }

  @SuppressWarnings({"DoNotCallSuggester", "TypeParameterUnusedInFormals"}) // Stands for any body.
  static <T> T mustNotRun() {
    throw new AssertionError("the method ran");
  }

  Offer query(long id) {
    return products.findById(id).map(Offer::of).orElse(null);
  }

  Cache cache(String name) {
    return context.getBean(CacheManager.class).getCache(name);
  }

  @SuppressWarnings("unchecked")
  TieredCache<Object, Object> tiered(String name) {
    return (TieredCache<Object, Object>) cache(name).getNativeCache();
  }

  /** Returns what the cache holds for those outside any transaction, once it has caught up. */
  Object cached(long id) {
    manager.sync();
    return CacheAccess.of(tiered("products")).withoutTransactions().getIfPresent(id);
  }

  interface Work {
    void run(TransactionStatus status) throws Exception;
  }

  void inTransaction(Work work) {
    inTransaction(false, work);
  }

  void inTransaction(boolean readOnly, Work work) {
    TransactionTemplate template =
        new TransactionTemplate(context.getBean(PlatformTransactionManager.class));
    template.setReadOnly(readOnly);
    template.executeWithoutResult(
        status -> {
          try {
            work.run(status);
          } catch (Exception e) {
            throw e instanceof RuntimeException unchecked
                ? unchecked
                : new IllegalStateException(e);
          }
        });
  }

  HttpResponse<String> get(String path) throws Exception {
    return send("GET", path);
  }

  HttpResponse<String> send(String method, String path) throws Exception {
    URI uri =
        URI.create(
            "http://127.0.0.1:" + context.getEnvironment().getProperty("local.server.port") + path);
    return HttpClient.newHttpClient()
        .send(
            HttpRequest.newBuilder(uri).method(method, HttpRequest.BodyPublishers.noBody()).build(),
            HttpResponse.BodyHandlers.ofString());
  }
}
