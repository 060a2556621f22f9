package io.tieredcache;

import static io.tieredcache.Nodes.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.tieredcache.CacheEvent.Kind;
import io.tieredcache.Lookup.Source;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class BulkChangeIsolationTest {
  @RegisterExtension final Nodes nodes = new Nodes();

  private static CacheBuilder<String, String> cache(TieredCacheManager node, String name) {
    return node.cache(name, String.class, String.class);
  }

  @Test
  void aChangeThatOutrunsTheLogEmptiesTheL1OfItsOwnCacheOnly() {
    TieredCacheManager writer = nodes.start();
    // Its time stands still, so it reads the log only when it is asked to.
    TieredCacheManager reader = nodes.start(builder -> builder.timekeeper(new FakeTime()));
    List<Kind> heard = new CopyOnWriteArrayList<>();
    TieredCache<String, String> pages =
        cache(reader, "pages").listener(event -> heard.add(event.kind())).build(key -> "old");
    TieredCache<String, String> users = cache(reader, "users").build(key -> "old");
    List<String> urls = IntStream.range(0, 30_000).mapToObj(i -> "/".repeat(200) + i).toList();
    pages.getAll(List.of(urls.get(0), "spared"));
    users.getAll(List.of("changed", "spared"));

    cache(writer, "users").build().put("changed", "new");
    cache(writer, "pages").build().invalidateAll(urls);
    reader.sync();

    assertThat(users.get("changed")).isEqualTo("new");
    assertThat(users.lookup("spared").source()).isEqualTo(Source.L1);
    assertThat(pages.getIfPresent(urls.get(0))).isNull();
    assertThat(pages.lookup("spared").source()).isEqualTo(Source.L2);
    eventually(() -> assertThat(heard).contains(Kind.MISSED).doesNotContain(Kind.CLEARED));
  }
}
