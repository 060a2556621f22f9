package com.example.shop;

public record Sku(String brand, long number) {}
