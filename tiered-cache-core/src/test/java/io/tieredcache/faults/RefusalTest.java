package io.tieredcache.faults;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.base.Throwables;
import io.tieredcache.ManagerBuilder;
import io.tieredcache.StoreException;
import io.tieredcache.testkit.RedisServer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.redisson.config.Config;

/** Redis refuses a login or a database. */
class RefusalTest {
  private static final String PASSWORD = "s3cret";

  @AutoClose private final Shop shop = new Shop();

  private static String uri(RedisServer redis, String password) {
    return redis.uri().replace("//", "//shop:" + password + "@");
  }

  @ParameterizedTest
  @ValueSource(strings = {"uri", "config", "no password", "database"})
  void aRefusalFailsTheStartAndShowsNoPassword(String mistake) {
    try (RedisServer redis = RedisServer.start("user shop on >" + PASSWORD + " ~* +@all")) {
      Config config = new Config().setUsername("shop").setPassword("wr0ng");
      config.useSingleServer().setAddress(redis.uri());
      ManagerBuilder builder =
          switch (mistake) {
            case "uri" -> shop.builder().redis(uri(redis, "wr0ng"));
            case "config" -> shop.builder().redis(config);
            case "database" -> shop.builder().redis(uri(redis, PASSWORD) + "/99");
            default -> shop.builder().redis(redis.uri().replace("//", "//:wr0ng@"));
          };

      assertThatThrownBy(builder::build)
          .isInstanceOf(StoreException.class)
          .hasMessageContaining("refused")
          .extracting(Throwables::getStackTraceAsString)
          .asString()
          .doesNotContain("wr0ng", PASSWORD);
    }
  }
}
