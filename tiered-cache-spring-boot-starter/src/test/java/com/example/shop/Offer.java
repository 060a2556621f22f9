package com.example.shop;

public record Offer(long id, int price) {
  public static Offer of(Product product) {
    return new Offer(product.getId(), product.getPrice());
  }
}
