package io.tieredcache.hibernate;

import static org.assertj.core.api.Assertions.assertThat;

import io.tieredcache.adapter.CacheAccess;
import io.tieredcache.hibernate.internal.query.ResultRegion.Result;
import io.tieredcache.hibernate.internal.query.RowCodec;
import io.tieredcache.spi.ValueCodec;
import java.util.Base64;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;

/** Reads bytes that release 0.1.0 wrote. */
class StoredFormsTest {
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

  private static ValueCodec<?> codecOf(String region) {
    return node.manager().caches().stream()
        .filter(cache -> cache.name().equals(region))
        .map(cache -> CacheAccess.of(cache).codec())
        .findAny()
        .orElseThrow();
  }

  private static Object decode(String region, byte[] bytes) throws Exception {
    return codecOf(region).decode(bytes, 0, bytes.length);
  }

  private static Result result(String golden) throws Exception {
    return (Result) decode("default-query-results-region", Base64.getDecoder().decode(golden));
  }

  @Test
  void aResultBearsTheTokenOfItsTable() throws Exception {
    String tables = "default-update-timestamps-region";
    Result result = result(RESULT);

    assertThat(result.tables()).containsExactly("Thing");
    assertThat(result.tokens())
        .containsExactly((Tokens.Token) decode(tables, Base64.getDecoder().decode(TOKEN)));
    assertThat((Object[]) decode("items", result.rows())).startsWith(0L);
    assertThat(codecOf(tables).format()).isEqualTo("fory/1/2fa4453758ad8212");
    assertThat(codecOf("items").format()).endsWith("/fory/1/f6498eb439754e21");
  }

  @Test
  void aNativeResultNamesItsTypes() throws Exception {
    Object[] rows = (Object[]) decode("items", result(NATIVE_RESULT).rows());

    Object[] fields = ((RowCodec.Metadata) rows[0]).fields();
    assertThat(fields[0]).isEqualTo(new String[] {"MAX(N)"});
    assertThat(((RowCodec.TypeName[]) fields[1])[0].javaType()).isEqualTo("java.lang.Integer");
  }
}
