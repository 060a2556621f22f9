package io.tieredcache.hibernate;

import static org.assertj.core.api.Assertions.assertThat;

import io.tieredcache.TieredCache;
import io.tieredcache.adapter.CacheAccess;
import io.tieredcache.adapter.ManagerAccess;
import io.tieredcache.hibernate.internal.query.ResultRegion.Result;
import io.tieredcache.hibernate.internal.query.RowCodec;
import io.tieredcache.spi.ValueCodec;
import java.util.Base64;
import java.util.Set;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;

/** Reads bytes that release 0.1.0 wrote. */
class StoredFormsTest {
  private static final String TABLES = "default-update-timestamps-region";
  private static final String TOKEN = "EiyZAgAbAKLsiY4B3pUhx6MJiLo=";
  private static final String RESULT =
      "19s4kwAdIASh2poJEgxAEcmjoCSLQTIAHAT2FCRx2JDIc3nYklRcwBrePtgAEQAAAAAAWQIBAAYA"
          + "AAAAAAQCAM4BDBRUaGluZwBaAQ0AouyJjgHelSHHowmIug==";
  private static final String NATIVE_RESULT =
      "19s4kwAdIASh2poJEgxAEcmjoCSLQTIAHAT2FCRx2JDIc3nYklRcwBrePtgAtgFVftTlAFkDAQAd"
          + "IASh2poJEgxAEcmjoCSLQTIAFAR2LrS51hJgGCYAte8tTQBZAwEAWAEMGE1BWChOKQAgAxYCa1nL"
          + "JfWsHiTgGCABCR0DFAJWcsl9aweJOAYIALovDO4I/8gBb3JnLmhpYmVybmF0ZS50eXBlLmRlc2Ny"
          + "aXB0b3IuamRiYy5JbnRlZ2VySmRiY1R5cGX/RGphdmEubGFuZy5JbnRlZ2VyAFQEAAAAAAAEAAAE"
          + "AgDOAQwEKgBaAQ0AouyJjgGeGB2UR5I2aA==";

  private static final Site site = new Site().with("tieredcache.redis", "in-process");
  private static final Node node = site.node(Item.class);

  @AfterAll
  static void stop() {
    site.close();
  }

  @SuppressWarnings("unchecked") // Only what its own codec has decoded is stored in it.
  private static TieredCache<String, Object> cacheOf(String region) {
    return (TieredCache<String, Object>)
        node.manager().caches().stream()
            .filter(cache -> cache.name().equals(region))
            .findAny()
            .orElseThrow();
  }

  private static ValueCodec<?> codecOf(String region) {
    return CacheAccess.of(cacheOf(region)).codec();
  }

  private static Object decode(String region, byte[] bytes) throws Exception {
    return codecOf(region).decode(bytes, 0, bytes.length);
  }

  private static Result result(String golden) throws Exception {
    return (Result) decode("default-query-results-region", Base64.getDecoder().decode(golden));
  }

  @Test
  void aResultBearsTheTokenOfItsTable() throws Exception {

    Result result = result(RESULT);

    assertThat(result.tables()).containsExactly("Thing");
    assertThat(result.tokens())
        .containsExactly((Tokens.Token) decode(TABLES, Base64.getDecoder().decode(TOKEN)));
    assertThat((Object[]) decode("items", result.rows())).startsWith(0L);
    assertThat(codecOf(TABLES).format()).isEqualTo("fory/1/2fa4453758ad8212");
    assertThat(codecOf("items").format()).endsWith("/fory/1/f6498eb439754e21");
  }

  /** A node of that release fills and invalidates the table's key, and knows of no other tag. */
  @Test
  void aTokenOfThatReleaseIsKeptAndItsRemovalEndsTheResults() throws Exception {
    long id = Item.create(node, 1);
    TieredCache<String, Object> tables = cacheOf(TABLES);
    Object token = decode(TABLES, Base64.getDecoder().decode(TOKEN));
    CacheAccess.of(tables)
        .fill("Item", token, ManagerAccess.of(node.manager()).fence(), Set.of())
        .join();

    node.miss(Item.queriedPrice(id));
    node.hit(Item.queriedPrice(id));
    assertThat(tables.getIfPresent("Item")).isEqualTo(token);

    tables.invalidate("Item");
    node.miss(Item.queriedPrice(id));
    assertThat(tables.getIfPresent("Item")).isInstanceOf(Tokens.Token.class).isNotEqualTo(token);
  }

  @Test
  void aNativeResultNamesItsTypes() throws Exception {
    Object[] rows = (Object[]) decode("items", result(NATIVE_RESULT).rows());

    Object[] fields = ((RowCodec.Metadata) rows[0]).fields();
    assertThat(fields[0]).isEqualTo(new String[] {"MAX(N)"});
    assertThat(((RowCodec.TypeName[]) fields[1])[0].javaType()).isEqualTo("java.lang.Integer");
  }
}
