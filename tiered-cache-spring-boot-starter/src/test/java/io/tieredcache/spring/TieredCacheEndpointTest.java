package io.tieredcache.spring;

import static io.tieredcache.spring.Instance.A;
import static io.tieredcache.spring.Instance.B;
import static io.tieredcache.spring.Instance.PATIENCE;
import static io.tieredcache.spring.Instance.newProduct;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.example.shop.Brand;
import com.example.shop.Brands;
import com.jayway.jsonpath.JsonPath;
import io.tieredcache.TieredCache;
import io.tieredcache.spring.internal.endpoint.TieredCacheEndpoint;
import java.net.http.HttpResponse;
import java.security.Principal;
import java.util.List;
import java.util.Map;
import javax.management.MBeanOperationInfo;
import javax.management.MBeanServer;
import javax.management.MBeanServerFactory;
import javax.management.ObjectName;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.actuate.autoconfigure.endpoint.EndpointAutoConfiguration;
import org.springframework.boot.actuate.autoconfigure.endpoint.jmx.JmxEndpointAutoConfiguration;
import org.springframework.boot.actuate.endpoint.SecurityContext;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.jdbc.core.JdbcTemplate;

/** An operator inspects and evicts over HTTP, as far as Boot's rules allow. */
class TieredCacheEndpointTest {
  private static final String PATH = "/actuator/tieredcache";

  private final ApplicationContextRunner exposed =
      Apps.with().withPropertyValues("management.endpoints.web.exposure.include=tieredcache");

  private static String evictOnA(String query) throws Exception {
    HttpResponse<String> response = A.send("DELETE", PATH + "?" + query);
    assertThat(response.statusCode()).as(response.body()).isEqualTo(200);
    B.manager.sync();
    return response.body();
  }

  @Test
  void showsTheNodesAndAKeyButNoValueByDefault() throws Exception {
    long id = newProduct();
    A.catalog.find(id);

    String key = A.get(PATH + "?cache=products&values=true&key=" + id).body();

    assertThat(JsonPath.<String>read(key, "$.l2.state")).isEqualTo("FRESH");
    assertThat(JsonPath.<Number>read(key, "$.l1.version"))
        .isEqualTo(JsonPath.<Number>read(key, "$.l2.version"));
    assertThat(JsonPath.<Number>read(key, "$.l2.expiresInMillis").longValue()).isPositive();
    assertThat(key).contains("show-values").doesNotContain("Offer");
    await()
        .atMost(PATIENCE)
        .untilAsserted(
            () -> assertThat(JsonPath.<List<?>>read(A.get(PATH).body(), "$.nodes")).hasSize(2));
  }

  @Test
  void warnsOfAMisspeltCache() throws Exception {
    assertThat(A.get(PATH + "?cache=prodcts&key=1").body()).contains("no such cache");
  }

  @Test
  void evictsAKeyFromAnotherInstancesL1() throws Exception {
    long id = newProduct();
    B.catalog.find(id);
    assertThat(B.cached(id)).isNotNull();

    evictOnA("cache=products&key=" + id);

    assertThat(B.cached(id)).isNull();
  }

  @Test
  void evictsATagOrACacheThatThisInstanceLacks() throws Exception {
    TieredCache<String, String> onB =
        B.manager
            .cache("only/on b", String.class, String.class)
            .tags((key, value) -> List.of(value))
            .build();
    onB.putAll(Map.of("1", "red", "2,3", "blue", "3", "blue"));

    evictOnA("tag=red");
    assertThat(evictOnA("cache=only/on+b&key=2,3")).contains("no such cache");
    assertThat(onB.getAllPresent(List.of("1", "2,3", "3"))).containsOnlyKeys("3");

    evictOnA("cache=only/on+b&all=true");
    assertThat(onB.getIfPresent("3")).isNull();
  }

  @ParameterizedTest
  @CsvSource({"78, entity=Brand&id=78", "79, entity=com.example.shop.Brand&all=true"})
  void evictsAnEntity(long id, String query) throws Exception {
    Brands brands = B.context.getBean(Brands.class);
    brands.save(new Brand(id, "Old"));
    JdbcTemplate database = B.context.getBean(JdbcTemplate.class);
    await()
        .atMost(PATIENCE)
        .until(
            () -> {
              String read = brands.findById(id).orElseThrow().getName();
              database.update("update brand set name = name || '!' where id = ?", id);
              return brands.findById(id).orElseThrow().getName().equals(read);
            });
    database.update("update brand set name = 'New' where id = ?", id);

    evictOnA(query);

    assertThat(brands.findById(id).orElseThrow().getName()).isEqualTo("New");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "cache=products",
        "cache=products&all=false",
        "cache=products&key=1&all=true",
        "cache=products&id=1",
        "cache=%23internal&all=true",
        "cache=products&key=1&key=2",
        "tag=",
        "tag=red&tag=blue",
        "entity=Brand",
        "entity=Brand&id=",
        "entity=Brand&id=x",
        "entity=Nothing&all=true"
      })
  void refusesAnUnclearEviction(String query) throws Exception {
    assertThat(A.send("DELETE", PATH + "?" + query).statusCode()).isEqualTo(400);
  }

  @Test
  void existsOnlyIfItIsExposedAndAccessible() {
    exposed.run(context -> assertThat(context).hasSingleBean(TieredCacheEndpoint.class));
    for (ApplicationContextRunner app :
        List.of(
            Apps.with(),
            exposed.withPropertyValues("management.endpoint.tieredcache.access=NONE"),
            exposed.withClassLoader(new FilteredClassLoader("org.springframework.boot.actuate")))) {
      app.run(context -> assertThat(context).doesNotHaveBean("tieredCacheEndpoint"));
    }
  }

  @ParameterizedTest
  @CsvSource({"READ_ONLY, inspect", "UNRESTRICTED, evict inspect"})
  void theAccessLevelDecidesWhetherItEvicts(String access, String operations) {
    MBeanServer server = MBeanServerFactory.newMBeanServer();
    Apps.with()
        .withConfiguration(
            AutoConfigurations.of(
                EndpointAutoConfiguration.class, JmxEndpointAutoConfiguration.class))
        .withBean(MBeanServer.class, () -> server)
        .withPropertyValues(
            "spring.jmx.enabled=true",
            "management.endpoints.jmx.exposure.include=tieredcache",
            "management.endpoint.tieredcache.access=" + access)
        .run(
            context -> {
              var name = new ObjectName("org.springframework.boot:type=Endpoint,name=Tieredcache");
              assertThat(server.getMBeanInfo(name).getOperations())
                  .extracting(MBeanOperationInfo::getName)
                  .containsExactlyInAnyOrder(operations.split(" ", -1));
            });
  }

  @ParameterizedTest
  @CsvSource({
    "always, , true, true",
    "always, admin, false, false",
    "never, admin, true, false",
    "when-authorized, , true, false",
    "when-authorized, guest, true, false",
    "when-authorized, admin, true, true"
  })
  void showsValuesOnlyIfAskedAndAllowed(String show, String role, boolean asks, boolean shown) {
    SecurityContext caller =
        new SecurityContext() {
          @Override
          public Principal getPrincipal() {
            return role == null ? null : () -> "ada";
          }

          @Override
          public boolean isUserInRole(String wanted) {
            return wanted.equals(role);
          }
        };
    exposed
        .withPropertyValues(
            "management.endpoint.tieredcache.show-values=" + show,
            "management.endpoint.tieredcache.roles=admin")
        .run(
            context -> {
              Apps.cache(context, "notes").put(7, "secret");
              var report =
                  context.getBean(TieredCacheEndpoint.class).inspect(caller, "notes", "7", asks);
              assertThat(report).containsKey("l1");
              assertThat(report.toString().contains("secret")).isEqualTo(shown);
            });
  }
}
