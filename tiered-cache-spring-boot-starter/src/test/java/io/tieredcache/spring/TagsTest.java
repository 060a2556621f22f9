package io.tieredcache.spring;

import static io.tieredcache.spring.Instance.A;
import static io.tieredcache.spring.Instance.B;
import static io.tieredcache.spring.Instance.PATIENCE;
import static io.tieredcache.spring.Instance.elsewhere;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.example.shop.Offer;
import com.example.shop.Storefront;
import com.example.shop.TaggedMethods;
import java.util.List;
import java.util.UUID;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.publisher.Mono;

class TagsTest {
  private final TaggedMethods a = A.context.getBean(TaggedMethods.class);
  private final TaggedMethods b = B.context.getBean(TaggedMethods.class);
  private final String key = UUID.randomUUID().toString();
  private final String tag = "tag of " + key;

  private String read(String style, Supplier<String> body) {
    return switch (style) {
      case "plain" -> a.plain(key, body);
      case "sync" -> a.sync(key, body);
      case "future" -> a.future(key, body).join();
      case "syncMono" -> a.syncMono(key, body).block();
      default -> a.flux(key, body).blockLast();
    };
  }

  private boolean isCached() {
    B.manager.sync();
    return B.tiered("tagged").getIfPresent(key) != null;
  }

  @Test
  void theDocumentedShelfEndsWithOneOfItsProducts() {
    Storefront shop = A.context.getBean(Storefront.class);
    List<Long> ids = List.of(Instance.newProduct(), Instance.newProduct());
    shop.shelf("acme", ids);
    A.products.deleteById(ids.get(0));
    assertThat(shop.shelf("acme", ids)).hasSize(2);

    B.context.getBean(Storefront.class).reprice(ids.get(1), 12);
    A.manager.sync();

    assertThat(shop.shelf("acme", ids)).map(Offer::price).containsExactly(12);
  }

  @ParameterizedTest
  @ValueSource(strings = {"plain", "sync", "future", "syncMono", "flux"})
  void aTagOfTheResultEndsTheEntry(String style) {
    read(style, () -> tag);
    await().atMost(PATIENCE).until(this::isCached);
    b.evict("another " + tag);
    assertThat(read(style, Instance::mustNotRun)).isEqualTo(tag);

    b.evict(List.of("another " + tag, tag));
    A.manager.sync();

    assertThat(read(style, () -> "new")).isEqualTo("new");
  }

  @ParameterizedTest
  @ValueSource(strings = {"plain", "sync", "future", "syncMono", "flux"})
  void aResultIsNotKeptIfItsTagWasEvictedMeanwhile(String style) {
    read(
        style,
        () -> {
          elsewhere(() -> b.evict(tag));
          return tag;
        });

    assertThat(read(style, () -> "new")).isEqualTo("new");
  }

  @ParameterizedTest
  @ValueSource(strings = {"plain", "sync"})
  void notFoundBearsTheTagsOfTheArguments(String style) {
    read(style, () -> null);
    assertThat(read(style, Instance::mustNotRun)).isNull();

    a.evict(new String[] {key});

    assertThat(read(style, () -> "new")).isEqualTo("new");
  }

  @ParameterizedTest
  @ValueSource(strings = {"plain", "sync"})
  void aSnapshotFromBeforeATagsEvictionIsNotShared(String style) {
    A.inTransaction(
        true,
        status -> {
          elsewhere(() -> b.evict(tag));
          read(style, () -> tag);
        });

    assertThat(isCached()).isFalse();
  }

  @Test
  void aRefreshTakesTheTagsOfItsOwnResult() {
    a.refreshed(key, () -> "old " + tag);
    A.tiered("refreshed").expire(key);
    await().atMost(PATIENCE).until(() -> a.refreshed(key, () -> tag).equals(tag));

    a.evict(tag);

    assertThat(a.refreshed(key, () -> "new")).isEqualTo("new");
  }

  @Test
  void aPutBearsItsTagsAlsoInATransaction() {
    a.put(key, () -> "+" + tag);
    assertThat(isCached()).isTrue();
    a.evict(tag);
    assertThat(isCached()).isFalse();

    A.inTransaction(status -> a.put(key, () -> "+" + tag));
    assertThat(isCached()).isTrue();
    a.evict(tag);
    assertThat(isCached()).isFalse();
  }

  @Test
  void aResultWhoseExpressionThrowsIsReturnedAndEndsTheOldOne() {
    assertThat(a.broken(key, () -> tag)).isEqualTo(tag);
    assertThat(isCached()).isFalse();

    a.put(key, () -> "+" + tag);
    assertThat(a.put(key, () -> "")).isEmpty();
    assertThat(isCached()).isFalse();
  }

  @Test
  void anEvictionWaitsForTheCommitAndIsSeenByItsTransaction() {
    a.plain(key, () -> tag);
    A.inTransaction(
        status -> {
          a.evict(tag);
          assertThat(a.plain(key, () -> "uncommitted")).isEqualTo("uncommitted");
          status.setRollbackOnly();
        });
    assertThat(a.plain(key, Instance::mustNotRun)).isEqualTo(tag);

    A.inTransaction(
        status -> {
          a.evict(tag);
          assertThat(isCached()).isTrue();
        });
    assertThat(isCached()).isFalse();
  }

  @Test
  void aTransactionsPutIfAbsentSeesItsEviction() {
    a.plain(key, () -> tag);
    A.inTransaction(
        status -> {
          a.evict(tag);
          assertThat(A.cache("tagged").putIfAbsent(key, "new")).isNull();
        });
    assertThat(A.tiered("tagged").getIfPresent(key)).isEqualTo("new");
  }

  @Test
  void aReactiveEvictionWaitsForItsResultAndHeedsItsCondition() {
    a.plain(key, () -> tag);
    a.evictResult(Mono.just(tag), false).block();
    Mono<String> eviction = a.evictResult(Mono.just(tag), true);
    assertThat(isCached()).isTrue();

    eviction.block();

    assertThat(isCached()).isFalse();
  }

  @Test
  void aMethodEvictsBothKeysAndTags() {
    a.plain(key, () -> tag);

    a.evictBoth(
        key,
        tag,
        () -> {
          assertThat(isCached()).isFalse();
          a.plain(key, () -> "other");
        });

    assertThat(isCached()).isFalse();
  }

  @Test
  void nullNamesNoTag() {
    a.plain(key, () -> "null");

    a.evict(null);
    a.evictResult(Mono.empty(), true).block();
    A.inTransaction(status -> a.evictBoth("another " + key, null, () -> {}));

    assertThat(isCached()).isTrue();
  }

  @Test
  void aTextThatCanBeNoTagEndsNothingElse() {
    a.plain(key, () -> tag);

    a.evict(List.of("", "x".repeat(100_000)));
    a.evict(List.of());

    assertThat(isCached()).isTrue();
  }
}
