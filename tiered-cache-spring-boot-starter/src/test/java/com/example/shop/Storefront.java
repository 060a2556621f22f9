package com.example.shop;

import io.tieredcache.spring.CacheTags;
import io.tieredcache.spring.EvictTags;
import java.util.List;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;

@Service
public class Storefront {
  private final Products products;

  Storefront(Products products) {
    this.products = products;
  }

  // docs:start spring-tags
  @Cacheable("shelves")
  @CacheTags("{'tenant:' + #tenant, #result.!['product:' + id]}")
  public List<Offer> shelf(String tenant, List<Long> ids) {
    return products.findAllById(ids).stream().map(Offer::of).toList();
  }

  @Transactional
  @EvictTags("'product:' + #id")
  public void reprice(long id, int price) {
    products.findById(id).orElseThrow().setPrice(price);
  }
  // docs:end
}
