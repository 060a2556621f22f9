package io.tieredcache.benchmarks.chaos;

import io.tieredcache.benchmarks.chaos.Entry.Outcome;
import io.tieredcache.benchmarks.peers.Product;
import io.tieredcache.benchmarks.peers.Servers;
import java.util.Map;
import java.util.Set;
import java.util.random.RandomGenerator;

/** Another cache, set up as in the speed benchmarks. */
final class PeerSubject implements Subject, Calls {
  private final io.tieredcache.benchmarks.peers.Subject<String, String> cache;
  private final Loaders loaders;

  PeerSubject(Product product, Addresses addresses, Loaders loaders) {
    this.loaders = loaders;
    cache =
        product
            .open(new Servers(Addresses.uriOf(addresses.port()), addresses.kafka()), "chaos")
            .cache("rows", String.class, String.class, Keys.L1_SIZE);
  }

  @Override
  public Map<KeyRange, Calls> caches() {
    return Map.of(KeyRange.ROWS, this);
  }

  @Override
  public Answer get(int key, RandomGenerator random) {
    return new Answer(
        cache.get(Integer.toString(key), unused -> loaders.loadUnchecked(key)), Outcome.OK);
  }

  @Override
  public Answer peek(int key, RandomGenerator random) {
    String value = cache.get(Integer.toString(key));
    return new Answer(value, value == null ? Outcome.MISS : Outcome.OK);
  }

  @Override
  public void putAll(Map<Integer, String> rows, RandomGenerator random) {
    rows.forEach((key, value) -> cache.put(key.toString(), value));
  }

  @Override
  public void invalidateAll(Set<Integer> keys, RandomGenerator random) {
    keys.forEach(key -> cache.invalidate(key.toString()));
  }
}
