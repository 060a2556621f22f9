package io.tieredcache.hibernate;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.tieredcache.TieredCache;
import io.tieredcache.TieredCacheManager;
import jakarta.persistence.CascadeType;
import jakarta.persistence.ElementCollection;
import jakarta.persistence.Entity;
import jakarta.persistence.FetchType;
import jakarta.persistence.Id;
import jakarta.persistence.ManyToOne;
import jakarta.persistence.MappedSuperclass;
import jakarta.persistence.OneToMany;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.hibernate.Hibernate;
import org.hibernate.SessionFactory;
import org.hibernate.cfg.Configuration;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/**
 * Loaded entities, with Hibernate's collections and proxies, as the values of an ordinary cache.
 */
class EntitiesAsValuesTest {
  private static SessionFactory database;

  @AutoClose private final TieredCacheManager caches = TieredCacheManager.builder("values").build();
  private final TieredCache<Long, Object> cache =
      caches.cache("c", Long.class, Object.class).build();

  @BeforeAll
  static void start() {
    database =
        new Configuration()
            .addAnnotatedClass(Owner.class)
            .addAnnotatedClass(Pet.class)
            .setProperty("hibernate.connection.url", "jdbc:h2:mem:values;DB_CLOSE_DELAY=-1")
            .setProperty("hibernate.hbm2ddl.auto", "create")
            .setProperty("hibernate.cache.use_second_level_cache", "false")
            .buildSessionFactory();
    Owner owner = new Owner();
    owner.id = 1;
    owner.phones.add("555");
    Pet pet = new Pet();
    pet.id = 2;
    pet.owner = owner;
    owner.pets.add(pet);
    database.inTransaction(session -> session.persist(owner));
  }

  @AfterAll
  static void stop() {
    database.close();
  }

  @Test
  void fetchedCollectionsAndLoadedProxiesAreKept() {
    database.inTransaction(
        session -> {
          Pet pet = session.find(Pet.class, 2L);
          Hibernate.initialize(pet.owner.getPets());
          cache.put(1L, pet);
        });

    Pet copy = (Pet) cache.get(1L);
    assertThat(copy.id).isEqualTo(2);
    assertThat(copy.owner.phones).containsExactly("555");
    assertThat(copy.owner.pets).containsExactly(copy);
  }

  @Test
  void whatASessionCouldStillLoadIsReturnedUncachedAndUnloaded() {
    database.inTransaction(
        session -> {
          Pet pet = session.find(Pet.class, 2L);
          assertThatIllegalArgumentException()
              .isThrownBy(() -> cache.put(1L, pet))
              .withMessageContaining("Fetch the association");
          assertThat(Hibernate.isInitialized(pet.owner)).isFalse();

          Owner owner = (Owner) Hibernate.unproxy(pet.owner);
          assertThat(cache.get(1L, key -> owner)).isSameAs(owner);
          assertThat(Hibernate.isInitialized(owner.pets)).isFalse();
        });

    assertThat(cache.getIfPresent(1L)).isNull();
  }

  @Test
  void whatIsDetachedStaysAsUnloadedAsItWas() {
    cache.put(1L, database.fromTransaction(session -> session.find(Owner.class, 1L)));
    cache.put(2L, database.fromTransaction(session -> session.find(Pet.class, 2L)));

    Owner owner = (Owner) cache.get(1L);
    assertThat(owner.phones).containsExactly("555");
    assertThat(Hibernate.isInitialized(owner.pets)).isFalse();
    assertThat(Hibernate.isInitialized(((Pet) cache.get(2L)).owner)).isFalse();
  }

  @MappedSuperclass
  static class Row {
    @Id long id;
  }

  @Entity(name = "Owner")
  static class Owner extends Row {
    @ElementCollection(fetch = FetchType.EAGER)
    Set<String> phones = new HashSet<>();

    @OneToMany(mappedBy = "owner", cascade = CascadeType.ALL)
    List<Pet> pets = new ArrayList<>();

    public List<Pet> getPets() {
      return pets;
    }
  }

  @Entity(name = "Pet")
  static class Pet extends Row {
    @ManyToOne(fetch = FetchType.LAZY)
    Owner owner;
  }
}
