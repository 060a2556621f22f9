package io.tieredcache;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The worked example of docs/inspect.md. */
class InspectExamplesTest {
  @RegisterExtension final Nodes nodes = new Nodes();

  @Test
  void theReportOnAnOldPriceIsAsTheManualShows() throws IOException {
    FakeTime time = new FakeTime();
    TieredCacheManager caches =
        nodes.start(Nodes.Store.IN_PROCESS, builder -> builder.nodeName("shop-1").timekeeper(time));
    TieredCache<Long, Integer> prices =
        caches.cache("prices", Long.class, Integer.class).jitter(Jitter.none()).build(id -> 10);
    prices.invalidate(42L);
    prices.get(42L);
    time.advance(Duration.ofSeconds(430));

    // docs:start inspect-key
    KeyReport report = caches.inspector().key(prices, 42L);
    System.out.println(report);
    // docs:end

    assertThat(Files.readString(Path.of("../docs/inspect.md"))).contains(report.toString());
    // docs:start inspect-more
    Object price = caches.inspector().withValues().key(prices, 42L).l2().value();
    NamespaceReport namespace = caches.inspector().namespace();
    // docs:end
    assertThat(price).isEqualTo(10);
    assertThat(namespace.nodes()).hasSize(1);
  }
}
