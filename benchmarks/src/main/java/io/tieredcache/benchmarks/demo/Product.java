package io.tieredcache.benchmarks.demo;

/** What the shop sells, and caches. */
record Product(long id, String name, int price) {}
