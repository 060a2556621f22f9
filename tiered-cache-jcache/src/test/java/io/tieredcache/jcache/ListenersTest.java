package io.tieredcache.jcache;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.util.concurrent.Uninterruptibles;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Date;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import javax.cache.Cache;
import javax.cache.configuration.MutableCacheEntryListenerConfiguration;
import javax.cache.configuration.MutableConfiguration;
import javax.cache.event.CacheEntryCreatedListener;
import javax.cache.event.CacheEntryListenerException;
import javax.cache.event.CacheEntryUpdatedListener;
import javax.cache.expiry.CreatedExpiryPolicy;
import javax.cache.expiry.Duration;
import javax.cache.integration.CacheLoader;
import org.junit.jupiter.api.Test;

class ListenersTest extends TwoNodes {

  @Test
  void eachNodeHearsEachChangeOnce() {
    create(numbers());
    Heard here = Heard.on(a, true);
    Heard there = Heard.on(b, false);

    a.put("k", 1);
    assertThat(there.next()).isEqualTo("CREATED k null 1");
    a.put("k", 2);
    assertThat(there.next()).isEqualTo("UPDATED k null 2");
    a.remove("k");
    a.clear();
    sync();
    b.put("end", 0);

    assertThat(there.before("end")).containsExactly("REMOVED k null null");
    assertThat(here.before("end"))
        .containsExactly("CREATED k null 1", "UPDATED k 1 2", "REMOVED k 2 2");
  }

  @Test
  @SuppressWarnings("JavaUtilDate") // A mutable key.
  void theEventOfALoadKeepsItsKeyWhenTheCallerReusesIt() throws Exception {
    CacheLoader<Date, Long> loader =
        new CacheLoader<>() {
          @Override
          public Long load(Date key) {
            return key.getTime();
          }

          @Override
          public Map<Date, Long> loadAll(Iterable<? extends Date> keys) {
            throw new AssertionError("Only one key is read");
          }
        };
    CompletableFuture<Date> created = new CompletableFuture<>();
    CacheEntryCreatedListener<Date, Long> listener =
        events -> created.complete(events.iterator().next().getKey());
    Cache<Date, Long> cache =
        nodeA.createCache(
            name,
            new MutableConfiguration<Date, Long>()
                .setCacheLoaderFactory(() -> loader)
                .setReadThrough(true)
                .addCacheEntryListenerConfiguration(
                    new MutableCacheEntryListenerConfiguration<>(
                        () -> listener, null, false, false)));
    Date key = new Date(1);

    assertThat(cache.get(key)).isOne();
    key.setTime(2);

    assertThat(created.get(60, SECONDS)).isEqualTo(new Date(1));
  }

  @Test
  void aNodeWithoutListenersIsHeardToo() throws Exception {
    create(numbers());
    a.put("old", 1);
    sync();
    Heard heard = Heard.on(b, true);
    CompletableFuture<String> updated = new CompletableFuture<>();
    CacheEntryUpdatedListener<String, Integer> onlyUpdates =
        events -> updated.complete(events.iterator().next().getKey());
    b.registerCacheEntryListener(
        new MutableCacheEntryListenerConfiguration<>(() -> onlyUpdates, null, false, true));

    a.put("old", 2);
    assertThat(updated.get(60, SECONDS)).isEqualTo("old");
    a.put("new", 1);
    assertThat(heard.before("new")).isNotEmpty();
    a.put("new", 2);
    assertThat(heard.next()).isEqualTo("UPDATED new null 2");
  }

  @Test
  void aKeysEventsKeepTheOrderOfItsChanges() throws Exception {
    a = nodeA.createCache(name, numbers());
    a.put("k", 0);
    Heard heard = Heard.on(a, false);
    Callable<Object> increment =
        () ->
            a.invoke(
                "k",
                (entry, none) -> {
                  entry.setValue(entry.getValue() + 1);
                  return null;
                });

    threads.invokeAll(Collections.nCopies(50, increment));
    a.put("end", 0);

    assertThat(heard.before("end"))
        .isEqualTo(IntStream.range(0, 50).mapToObj(n -> "UPDATED k " + n + " " + (n + 1)).toList());
  }

  @Test
  void synchronousListenersMayChangeEachOthersKeys() throws Exception {
    a = nodeA.createCache(name, numbers());
    Heard heard = Heard.on(a, true);
    CountDownLatch bothListening = new CountDownLatch(2);
    CacheEntryCreatedListener<String, Integer> changesTheOther =
        events -> {
          bothListening.countDown();
          Uninterruptibles.awaitUninterruptibly(bothListening);
          a.put(events.iterator().next().getKey().equals("x") ? "y" : "x", 2);
        };
    a.registerCacheEntryListener(
        new MutableCacheEntryListenerConfiguration<>(() -> changesTheOther, null, false, true));

    Future<?> x = threads.submit(() -> a.put("x", 1));
    Future<?> y = threads.submit(() -> a.put("y", 1));
    x.get(60, SECONDS);
    y.get(60, SECONDS);

    assertThat(List.of(heard.next(), heard.next()))
        .containsExactlyInAnyOrder("CREATED x null 1", "CREATED y null 1");
    assertThat(List.of(heard.next(), heard.next()))
        .containsExactlyInAnyOrder("UPDATED x 1 2", "UPDATED y 1 2");
  }

  @Test
  void bothNodesHearOfExpiry() {
    create(
        numbers().setExpiryPolicyFactory(CreatedExpiryPolicy.factoryOf(new Duration(SECONDS, 1))));
    Heard here = Heard.on(a, true);
    Heard there = Heard.on(b, true);

    a.put("k", 1);

    assertThat(List.of(here.next(), here.next()))
        .containsExactly("CREATED k null 1", "EXPIRED k 1 1");
    assertThat(there.next()).startsWith("CREATED k");
    assertThat(there.next()).startsWith("EXPIRED k");
  }

  @Test
  void aLoadIsACreationOnItsOwnNode() {
    Database database = new Database();
    database.rows.putAll(Map.of("one", 1, "two", 2));
    create(database.readThrough(numbers()));
    Heard here = Heard.on(a, true);
    Heard there = Heard.on(b, true);

    a.get("one");
    a.getAll(Set.of("one", "two", "none"));
    a.put("end", 0);

    assertThat(here.before("end")).containsExactly("CREATED one null 1", "CREATED two null 2");
    assertThat(there.before("end")).isEmpty();
  }

  @Test
  void eventsCarryCopies() {
    Cache<String, List<Integer>> lists = nodeA.createCache(name, new MutableConfiguration<>());
    lists.put("k", new ArrayList<>(List.of(1)));
    Heard heard = Heard.on(lists, false);

    List<Integer> returned =
        lists.invoke(
            "k",
            (entry, none) -> {
              entry.getValue().add(2);
              entry.setValue(entry.getValue());
              return entry.getValue();
            });
    returned.clear();

    assertThat(heard.next()).isEqualTo("UPDATED k [1] [1, 2]");
  }

  @Test
  void aThrowingListenerStopsNeitherTheChangesNorOtherListeners() {
    a = nodeA.createCache(name, numbers());
    CacheEntryCreatedListener<String, Integer> broken =
        events -> {
          throw new IllegalStateException("broken");
        };
    a.registerCacheEntryListener(
        new MutableCacheEntryListenerConfiguration<>(() -> broken, null, false, true));
    Heard heard = Heard.on(a, true);

    assertThatThrownBy(() -> a.putAll(Map.of("x", 1, "y", 2)))
        .isInstanceOf(CacheEntryListenerException.class)
        .hasRootCauseMessage("broken");

    assertThat(a.getAll(Set.of("x", "y"))).hasSize(2);
    assertThat(List.of(heard.next(), heard.next()))
        .containsExactlyInAnyOrder("CREATED x null 1", "CREATED y null 2");
  }
}
