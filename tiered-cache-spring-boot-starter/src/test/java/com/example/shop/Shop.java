package com.example.shop;

import io.tieredcache.BloomGuard;
import io.tieredcache.spring.TieredCacheCustomizer;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.core.task.TaskDecorator;

@SpringBootApplication
public class Shop {
  /** Stands for a tenant, or a security context. */
  public static final ThreadLocal<String> TENANT = new ThreadLocal<>();

  // docs:start spring-customizer
  @Bean
  TieredCacheCustomizer<Long, Integer> prices(Products products) {
    return new TieredCacheCustomizer<>(
        "prices",
        Long.class,
        Integer.class,
        cache ->
            cache
                .bloomGuard(BloomGuard.of(100_000, () -> products.findIds().stream()))
                .build(id -> products.findById(id).map(Product::getPrice).orElse(null)));
  }

  // docs:end

  @Bean
  TaskDecorator tenants() {
    return task -> {
      String tenant = TENANT.get();
      return () -> {
        String before = TENANT.get();
        TENANT.set(tenant);
        try {
          task.run();
        } finally {
          TENANT.set(before);
        }
      };
    };
  }
}
