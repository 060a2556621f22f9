package io.tieredcache.benchmarks.chaos;

import io.tieredcache.benchmarks.chaos.Entry.Outcome;
import io.tieredcache.benchmarks.peers.Product;
import io.tieredcache.benchmarks.peers.Servers;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Another cache, set up as in the speed benchmarks. */
final class PeerSubject implements Subject {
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
  public Answer get(int key) {
    return new Answer(cache.get(Integer.toString(key), unused -> load(key)), Outcome.OK);
  }

  private @Nullable String load(int key) {
    try {
      return loaders.load(key);
    } catch (IOException | InterruptedException e) {
      throw new IllegalStateException(e);
    }
  }

  @Override
  public Answer peek(int key) {
    String value = cache.get(Integer.toString(key));
    return new Answer(value, value == null ? Outcome.MISS : Outcome.OK);
  }

  @Override
  public Map<Integer, String> getAll(Set<Integer> keys) {
    Map<Integer, String> rows = new HashMap<>();
    keys.forEach(key -> rows.computeIfAbsent(key, unused -> get(key).value()));
    return rows;
  }

  @Override
  public void putAll(Map<Integer, String> rows) {
    rows.forEach((key, value) -> cache.put(key.toString(), value));
  }

  @Override
  public void invalidateAll(Set<Integer> keys) {
    keys.forEach(key -> cache.invalidate(key.toString()));
  }
}
