package io.tieredcache.hibernate;

import static io.tieredcache.hibernate.Item.price;
import static org.assertj.core.api.Assertions.assertThat;
import static org.hibernate.annotations.CacheConcurrencyStrategy.READ_WRITE;

import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import org.hibernate.Session;
import org.hibernate.annotations.Cache;
import org.hibernate.annotations.TenantId;
import org.hibernate.context.spi.CurrentTenantIdentifierResolver;
import org.hibernate.engine.jdbc.connections.spi.MultiTenantConnectionProvider;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Tenants that are told apart by a column, and by schema. */
class TenantsTest {
  private final Site site = new Site();

  @AfterEach
  void stop() {
    site.close();
  }

  @Entity(name = "Invoice")
  @Cache(usage = READ_WRITE)
  static class Invoice {
    @Id long id = 1;
    @TenantId String tenant;
    int total;
  }

  /** Returns the holder of the current tenant. */
  private String[] resolveTenants() {
    String[] tenant = {"acme"};
    site.with(
        "hibernate.tenant_identifier_resolver",
        new CurrentTenantIdentifierResolver<String>() {
          @Override
          public String resolveCurrentTenantIdentifier() {
            return tenant[0];
          }

          @Override
          public boolean validateExistingCurrentSessions() {
            return false;
          }

          @Override
          public boolean isRoot(String name) {
            return name.equals("root");
          }
        });
    return tenant;
  }

  @Test
  void aWriteToARowThatTenantsShareReachesThemAll() {
    String[] tenant = resolveTenants();
    Node node = site.node(Invoice.class, Item.class);
    long id = Item.create(node, 1);
    assertThat(node.hit(price(id))).isEqualTo(1);

    tenant[0] = "globex";
    node.write(Item.setPrice(id, 2));
    tenant[0] = "acme";
    assertThat(node.read(price(id))).isEqualTo(2);
  }

  @Test
  void theRootTenantAndARowsOwnerSeeEachOthersWrites() {
    String[] tenant = resolveTenants();
    Node node = site.node(Invoice.class);
    Function<Session, Invoice> find = s -> s.find(Invoice.class, 1L);
    node.persist(new Invoice());
    tenant[0] = "root";
    node.warm(find);

    tenant[0] = "acme";
    node.write(s -> find.apply(s).total = 1);
    node.warm(find);
    assertThat(node.hit(find).total).isEqualTo(1);
    tenant[0] = "root";
    assertThat(node.read(find).total).isEqualTo(1);

    node.write(s -> find.apply(s).total = 2);
    tenant[0] = "acme";
    assertThat(node.read(find).total).isEqualTo(2);
  }

  @Test
  void tenantsHaveTheirOwnEntriesAndAnEvictionReachesThem() {
    String[] tenant = resolveTenants();
    Node a = site.node(Invoice.class);
    Node b = site.node(Invoice.class);
    Function<Session, Invoice> find = s -> s.find(Invoice.class, 1L);
    Function<Session, Long> count =
        s ->
            s.createSelectionQuery("select count(*) from Invoice", Long.class)
                .setCacheable(true)
                .getSingleResult();
    a.persist(new Invoice());
    a.warm(count);
    assertThat(b.hit(find).tenant).isEqualTo("acme");
    assertThat(b.hit(count)).isEqualTo(1);

    tenant[0] = "globex";
    assertThat(b.miss(find)).isNull();
    assertThat(b.miss(count)).isZero();

    tenant[0] = "acme";
    site.sql("update Invoice set total = 5");
    a.factory.getCache().evict(Invoice.class, 1L);
    assertThat(b.read(find).total).isEqualTo(5);
  }

  /** Gives each tenant a schema. Tables that it lacks are found in the site's own. */
  @SuppressWarnings("serial")
  private final class Schemas implements MultiTenantConnectionProvider<String> {
    @Override
    public Connection getAnyConnection() throws SQLException {
      return site.connect();
    }

    @Override
    public void releaseAnyConnection(Connection connection) throws SQLException {
      connection.close();
    }

    @Override
    public Connection getConnection(String tenant) throws SQLException {
      Connection connection = site.connect();
      boolean h2 = connection.getMetaData().getDatabaseProductName().equals("H2");
      String set = h2 ? "set schema %s; set schema_search_path %s" : "set search_path = %s, %s";
      try (Statement statement = connection.createStatement()) {
        statement.execute(set.formatted(site.name + tenant, connection.getSchema()));
      }
      return connection;
    }

    @Override
    public void releaseConnection(String tenant, Connection connection) throws SQLException {
      connection.close();
    }

    @Override
    public boolean supportsAggressiveRelease() {
      return false;
    }

    @Override
    public boolean isUnwrappableAs(Class<?> type) {
      return false;
    }

    @Override
    public <T> T unwrap(Class<T> type) {
      throw new UnsupportedOperationException();
    }
  }

  @Test
  void schemasShareATableThatTheMappingDoesNotShowAsShared() {
    Node plain = site.node(Item.class);
    String[] tenant = resolveTenants();
    Map<String, ?> schemas = Map.of("hibernate.multi_tenant_connection_provider", new Schemas());
    Node a = site.node(schemas, Item.class);
    Node b = site.node(schemas, Item.class);
    long id = Item.create(plain, 1);
    site.sql(
        """
        create schema %1$sacme; create schema %1$sglobex; create schema %1$sinitech;
        create table %1$sinitech.Item as select id, 7 as price from Item
        """
            .formatted(site.name));
    a.warm(price(id));
    assertThat(b.hit(price(id))).isEqualTo(1);
    tenant[0] = "initech";
    a.warm(price(id));
    assertThat(b.hit(price(id))).as("a tenant with a table of its own").isEqualTo(7);

    tenant[0] = "globex";
    a.write(Item.setPrice(id, 2));
    tenant[0] = "acme";
    assertThat(a.warm(price(id))).isEqualTo(2);
    assertThat(b.hit(price(id))).isEqualTo(2);

    a.factory.getCache().evict(Item.class, id);
    b.write(
        racing -> {
          assertThat(price(id).apply(racing)).isEqualTo(2);
          tenant[0] = "globex";
          a.write(Item.setPrice(id, 3));
          a.warm(price(id));
        });
    tenant[0] = "acme";
    assertThat(b.read(price(id))).isEqualTo(3);
    tenant[0] = "initech";
    assertThat(b.read(price(id))).isEqualTo(7);
    Stream.of("acme", "globex", "initech")
        .forEach(name -> site.sql("drop schema " + site.name + name + " cascade"));
  }

  @Test
  void aWriteLeavesOtherIdsCached() {
    resolveTenants();
    Node node = site.node(Invoice.class, Item.class);
    long written = Item.create(node, 1);
    long other = Item.create(node, 1);
    node.write(Item.setPrice(written, 2));
    assertThat(node.hit(price(other))).isEqualTo(1);
  }
}
