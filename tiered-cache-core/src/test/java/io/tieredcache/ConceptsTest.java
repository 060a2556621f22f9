package io.tieredcache;

import static io.tieredcache.Nodes.eventually;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tieredcache.Lookup.Source;
import java.sql.SQLException;
import java.util.NoSuchElementException;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The worked example of docs/concepts.md. */
class ConceptsTest {
  @RegisterExtension final Nodes nodes = new Nodes();

  private static final class Prices {
    volatile Integer price = 10;
    volatile boolean down;

    int priceOf(long unusedId) throws SQLException {
      if (down) {
        throw new SQLException("refused");
      }
      return Optional.ofNullable(price).orElseThrow();
    }
  }

  @Test
  void oneKeyMinuteByMinute() {
    FakeTime time = new FakeTime();
    Prices database = new Prices();
    TieredCacheManager caches = nodes.start(time);
    // docs:start concepts-prices
    TieredCache<Long, Integer> prices =
        caches.cache("prices", Long.class, Integer.class).build(database::priceOf);
    // docs:end
    assertAnswer(prices, 10, Source.ORIGIN);

    time.jump(ofMinutes(5));
    database.price = 11;
    assertAnswer(prices, 10, Source.L1);

    time.jump(ofMinutes(6));
    assertAnswer(prices, 10, Source.BACKUP);
    eventually(() -> assertAnswer(prices, 11, Source.L1));

    time.jump(ofMinutes(4));
    database.price = 12;
    prices.invalidate(42L);
    assertAnswer(prices, 12, Source.ORIGIN);

    time.jump(ofMinutes(105));
    database.down = true;
    assertAnswer(prices, 12, Source.BACKUP);

    time.jump(ofMinutes(5));
    database.down = false;
    database.price = null;
    assertThatThrownBy(() -> prices.get(42L)).hasCauseInstanceOf(NoSuchElementException.class);
    database.down = true;
    assertThatThrownBy(() -> prices.get(42L)).hasCauseInstanceOf(SQLException.class);
  }

  private static void assertAnswer(TieredCache<Long, Integer> prices, int price, Source source) {
    assertThat(prices.lookup(42L))
        .extracting(Lookup::value, Lookup::source)
        .containsExactly(price, source);
  }
}
