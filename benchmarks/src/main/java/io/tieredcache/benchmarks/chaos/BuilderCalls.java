package io.tieredcache.benchmarks.chaos;

import io.tieredcache.Lookup;
import io.tieredcache.TieredCache;
import io.tieredcache.benchmarks.chaos.Entry.Outcome;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** A cache of the builder's API: its blocking, async and bulk calls. */
record BuilderCalls(TieredCache<Integer, String> cache, Loaders loaders)
    implements Calls, Calls.Atomic {

  @Override
  public Answer get(int key, RandomGenerator random) {
    int draw = random.nextInt(100);
    if (draw < 48) {
      return new Answer(cache.get(key), Outcome.OK);
    } else if (draw < 50) {
      return new Answer(cache.get(key, loaders::load), Outcome.OK);
    } else if (draw < 52) {
      return new Answer(cache.async().get(key).join(), Outcome.OK);
    }
    return answerOf(draw < 54 ? cache.async().lookup(key).join() : cache.lookup(key));
  }

  @Override
  public Answer peek(int key, RandomGenerator random) {
    if (random.nextInt(4) > 0) {
      return answerOf(cache.lookupIfPresent(key));
    }
    String value = cache.getIfPresent(key);
    return new Answer(value, value == null ? Outcome.MISS : Outcome.OK);
  }

  private static Answer answerOf(Lookup<String> lookup) {
    return new Answer(
        lookup.value(),
        switch (lookup.source()) {
          case L1 -> Outcome.L1;
          case L2 -> Outcome.L2;
          case BACKUP -> Outcome.BACKUP;
          case ORIGIN -> Outcome.ORIGIN;
          case GUARD -> Outcome.GUARD;
          case NONE -> Outcome.MISS;
          case FALLBACK -> Outcome.BROKEN;
        });
  }

  @Override
  public Map<Integer, String> getAll(Set<Integer> keys, RandomGenerator random) {
    return isAsync(random) ? cache.async().getAll(keys).join() : cache.getAll(keys);
  }

  @Override
  public void putAll(Map<Integer, String> rows, RandomGenerator random) {
    if (rows.size() > 1 && isAsync(random)) {
      cache.async().putAll(rows).join();
    } else if (rows.size() > 1) {
      cache.putAll(rows);
    } else if (random.nextInt(10) == 0
        && rows.keySet().stream().noneMatch(KeyRange.TAGGED::contains)) {
      // An atomic call throws while a transaction has locked a tag of its value.
      rows.forEach((key, value) -> cache.compute(key, (unused, old) -> value));
    } else if (isAsync(random)) {
      rows.forEach((key, value) -> cache.async().put(key, value).join());
    } else {
      rows.forEach(cache::put);
    }
  }

  @Override
  public void putTwice(int key, String first, String second, RandomGenerator random) {
    CompletableFuture<Void> earlier = cache.async().put(key, first);
    CompletableFuture.allOf(earlier, cache.async().put(key, second)).join();
  }

  @Override
  public void invalidateAll(Set<Integer> keys, RandomGenerator random) {
    if (keys.size() > 1 && isAsync(random)) {
      cache.async().invalidateAll(keys).join();
    } else if (keys.size() > 1) {
      cache.invalidateAll(keys);
    } else if (random.nextInt(10) == 0) {
      keys.forEach(key -> cache.compute(key, (unused, old) -> null));
    } else if (isAsync(random)) {
      keys.forEach(key -> cache.async().invalidate(key).join());
    } else {
      keys.forEach(cache::invalidate);
    }
  }

  @Override
  public void expire(int key, RandomGenerator random) {
    if (isAsync(random)) {
      cache.async().expire(key).join();
    } else {
      cache.expire(key);
    }
  }

  @Override
  public void clear(Set<Integer> committed, RandomGenerator random) {
    if (isAsync(random)) {
      cache.async().clear().join();
    } else {
      cache.clear();
    }
  }

  @Override
  public boolean update(
      int key, Function<@Nullable String, String> function, RandomGenerator random) {
    if (random.nextInt(3) == 0) {
      String old = cache.getIfPresent(key);
      String next = function.apply(old);
      return old == null ? cache.putIfAbsent(key, next) == null : cache.replace(key, old, next);
    } else if (isAsync(random)) {
      cache.async().compute(key, (unused, old) -> function.apply(old)).join();
    } else {
      cache.compute(key, (unused, old) -> function.apply(old));
    }
    return true;
  }

  private static boolean isAsync(RandomGenerator random) {
    return random.nextInt(3) == 0;
  }
}
