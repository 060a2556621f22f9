package io.tieredcache.benchmarks.peers;

/**
 * Where a node connects.
 *
 * @param redis a {@code redis://} URI
 * @param kafka the bootstrap servers, which only Tiered Cache uses
 */
public record Servers(String redis, String kafka) {}
