package io.tieredcache;

import static org.assertj.core.api.Assertions.assertThat;

import io.tieredcache.Nodes.Store;
import io.tieredcache.adapter.CacheAccess;
import io.tieredcache.adapter.CacheAccess.FillOption;
import io.tieredcache.adapter.EntryAccess;
import io.tieredcache.adapter.LockAccess;
import io.tieredcache.adapter.ManagerAccess;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Runs the same random calls on both stores, and compares every outcome. */
class StoreEquivalenceTest {
  @RegisterExtension final Nodes nodes = new Nodes();

  @ParameterizedTest
  @ValueSource(longs = {1, 2})
  void bothStoresGiveTheSameAnswers(long seed) {
    Subject redis = new Subject(nodes.start(Store.REDIS), seed);
    Subject inProcess = new Subject(nodes.start(Store.IN_PROCESS), seed);

    for (int step = 0; step < 1_000; step++) {
      assertThat(inProcess.step()).as("step %d", step).isEqualTo(redis.step());
    }
  }

  private static final class Subject {
    private final TieredCacheManager node;
    private final Random random;
    private final Set<Integer> locked = new HashSet<>();
    private TieredCache<Integer, String> cache;

    Subject(TieredCacheManager node, long seed) {
      this.node = node;
      this.random = new Random(seed);
      open();
    }

    private void open() {
      cache = node.cache("c", Integer.class, String.class).build();
    }

    String step() {
      int call = random.nextInt(20);
      int key = random.nextInt(3);
      String value = "v" + random.nextInt(1_000);
      try {
        Object outcome = call < 11 ? ask(call, key, value) : change(call - 11, key, value);
        return call + " on " + key + ": " + outcome;
      } catch (TieredCacheException e) {
        return call + " on " + key + ": " + e.getClass();
      }
    }

    private Object ask(int call, int key, String value) {
      CacheAccess<Integer, String> access = CacheAccess.of(cache);
      return switch (call) {
        case 0 -> cache.get(key, unused -> value);
        case 1 -> cache.get(key, unused -> null);
        case 2 ->
            cache.get(
                key,
                unused -> {
                  throw new SQLException();
                });
        case 3 -> cache.getAll(List.of(0, 1, 2), keys -> Map.of(key, value));
        case 4 -> locked.contains(key) ? "would wait" : cache.putIfAbsent(key, value);
        case 5 ->
            locked.contains(key)
                ? "would wait"
                : cache.compute(key, (unused, old) -> old == null ? value : null);
        case 6 -> {
          Set<FillOption> options = random.nextBoolean() ? Set.of(FillOption.AFTER_MISS) : Set.of();
          yield access.fill(key, value, ManagerAccess.of(node).fence(), options).join();
        }
        case 7 -> EntryAccess.of(cache).touch(key, Duration.ofHours(random.nextInt(2))).join();
        default -> cache.getIfPresent(key);
      };
    }

    private Object change(int call, int key, String value) {
      switch (call) {
        case 0, 1 -> cache.put(key, value);
        case 2 -> cache.invalidate(key);
        case 3 -> cache.expire(key);
        case 4 -> cache.clear();
        case 5 -> {
          locked.add(key);
          LockAccess.of(cache).lockAsync(List.of(key), 1, Duration.ofHours(1)).join();
        }
        case 6, 7 -> {
          locked.remove(key);
          LockAccess.of(cache).unlockAsync(List.of(key), 1).join();
        }
        default -> {
          CacheAccess.of(cache).close();
          open();
        }
      }
      return "done";
    }
  }
}
