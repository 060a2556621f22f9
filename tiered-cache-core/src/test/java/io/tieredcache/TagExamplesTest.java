package io.tieredcache;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Runs the examples of {@code docs/tags.md}. */
class TagExamplesTest {
  @RegisterExtension final Nodes nodes = new Nodes();
  private final TieredCacheManager caches = nodes.start();

  record Query(String tenant, String text) {}

  record Page(long productId, int price) {}

  private static final class Search {
    volatile int price = 10;

    Page run(Query query) {
      return new Page(query.text().contains("tea") ? 42 : 7, price);
    }
  }

  @Test
  void aChangedProductEndsItsPages() {
    Search search = new Search();
    // docs:start tags-pages
    TieredCache<Query, Page> pages =
        caches
            .cache("pages", Query.class, Page.class)
            .tags(
                (query, page) -> Set.of("tenant:" + query.tenant(), "product:" + page.productId()))
            .build(search::run);
    // docs:end
    List<Query> queries =
        List.of(
            new Query("acme", "tea"), new Query("zenith", "green tea"), new Query("acme", "cup"));
    assertThat(pages.getAll(queries)).hasSize(3);

    search.price = 12;
    // docs:start tags-invalidate
    caches.invalidateTag("product:42");
    // docs:end

    assertThat(pages.getAll(queries).values()).map(Page::price).containsExactly(12, 12, 10);
  }

  @Test
  void aCallGivesTags() {
    TieredCache<String, String> reports =
        caches.cache("reports", String.class, String.class).build();
    // docs:start tags-calls
    CallOptions ofAcme = CallOptions.defaults().withTags("tenant:acme");
    reports.put("sales", "120 sold", ofAcme);
    String stock = reports.get("stock", name -> "30 left", ofAcme);

    caches.invalidateTags(List.of("tenant:acme", "tenant:zenith"));
    // docs:end

    assertThat(stock).isEqualTo("30 left");
    assertThat(reports.getAll(List.of("sales", "stock"))).isEmpty();
  }
}
