package com.example.shop;

import java.util.Optional;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;

// docs:start spring-service
@Service
public class Catalog {
  private final Products products;

  Catalog(Products products) {
    this.products = products;
  }

  @Cacheable(cacheNames = "products", sync = true)
  public Optional<Offer> find(long id) {
    return products.findById(id).map(Offer::of);
  }

  @Transactional
  @CacheEvict(cacheNames = "products", key = "#id")
  public void reprice(long id, int price) {
    products.findById(id).orElseThrow().setPrice(price);
  }
}
// docs:end
