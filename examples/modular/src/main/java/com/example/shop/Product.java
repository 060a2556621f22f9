package com.example.shop;

import java.util.List;

public record Product(String name, List<String> tags) {}
