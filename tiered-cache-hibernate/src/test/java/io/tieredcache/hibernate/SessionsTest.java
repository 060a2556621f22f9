package io.tieredcache.hibernate;

import static io.tieredcache.hibernate.Item.price;
import static io.tieredcache.hibernate.Item.setPrice;
import static io.tieredcache.hibernate.TwoNodes.a;
import static io.tieredcache.hibernate.TwoNodes.b;
import static io.tieredcache.hibernate.TwoNodes.site;
import static org.assertj.core.api.Assertions.assertThat;

import io.tieredcache.hibernate.Model.Author;
import io.tieredcache.hibernate.Model.Playlist;
import io.tieredcache.hibernate.Model.Ticket;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.LongStream;
import org.hibernate.CacheMode;
import org.hibernate.Session;
import org.hibernate.cache.spi.access.EntityDataAccess;
import org.hibernate.engine.spi.SessionFactoryImplementor;
import org.hibernate.engine.spi.SharedSessionContractImplementor;
import org.hibernate.persister.entity.EntityPersister;
import org.hibernate.stat.CacheRegionStatistics;
import org.junit.jupiter.api.Test;

/** The ways to read, write and evict. */
class SessionsTest {
  private final long id = Item.create(a, 1);

  @Test
  void aTransactionPaysOneRoundTripForAllItsHits() {
    List<Long> ids = LongStream.range(0, 20).mapToObj(i -> Item.create(a, 1)).toList();
    Function<Session, Integer> total = s -> ids.stream().mapToInt(i -> price(i).apply(s)).sum();
    b.warm(total);
    long before = b.manager().stats().redisRequests();
    for (int i = 0; i < 10; i++) {
      assertThat(b.hit(total)).isEqualTo(20);
    }
    // The rest is the node's own polling, twice a second.
    assertThat(b.manager().stats().redisRequests() - before).isBetween(10L, 60L);
  }

  @Test
  void whatAQueryLoadsIsCached() {
    b.factory.getCache().evictEntityData(Item.class);
    a.warm(s -> s.createSelectionQuery("from Item", Item.class).getResultList());
    assertThat(b.hit(price(id))).isEqualTo(1);
  }

  @Test
  void aSessionWithoutATransactionCachesAndSeesEachCommit() {
    a.write(setPrice(id, 2));
    try (Session session = a.factory.openSession()) {
      assertThat(price(id).apply(session)).isEqualTo(2);
    }
    try (Session session = b.factory.openSession()) {
      long before = b.statements();
      assertThat(price(id).apply(session)).isEqualTo(2);
      assertThat(b.statements()).isEqualTo(before);
      a.write(setPrice(id, 3));
      session.clear();
      assertThat(price(id).apply(session)).isEqualTo(3);
    }
  }

  @Test
  void eachTransactionOfASessionCatchesUp() {
    try (Session session = b.factory.openSession()) {
      for (int price = 2; price < 6; price++) {
        b.warm(price(id));
        a.write(setPrice(id, price));
        session.clear();
        session.beginTransaction();
        assertThat(price(id).apply(session)).isEqualTo(price);
        session.getTransaction().commit();
      }
    }
  }

  @Test
  void aTransactionReadsItsOwnWritesAlsoThroughAChildSession() {
    a.write(
        session -> {
          setPrice(id, 2).accept(session);
          session.flush();
          session.clear();
          assertThat(price(id).apply(session)).isEqualTo(2);
          try (Session child = session.sessionWithOptions().connection().openSession()) {
            assertThat(price(id).apply(child)).isEqualTo(2);
          }
          assertThat(b.hit(price(id))).isEqualTo(1);
        });
    assertThat(b.read(price(id))).isEqualTo(2);
  }

  @Test
  void aChildSessionsWriteIsUnlockedByItsParentsCommit() {
    a.write(
        session -> {
          try (Session child = session.sessionWithOptions().connection().openSession()) {
            setPrice(id, 2).accept(child);
            child.flush();
          }
        });
    assertThat(b.warm(price(id))).isEqualTo(2);
    assertThat(a.hit(price(id))).isEqualTo(2);
  }

  @Test
  void aSessionOnTheApplicationsConnectionCachesNothing() throws SQLException {
    a.factory.getCache().evictEntityData(Item.class, id);
    try (Connection connection = site.connect();
        var statement = connection.createStatement()) {
      connection.setAutoCommit(false);
      statement.execute("update Item set price = 2 where id = " + id);
      try (Session session = a.factory.withOptions().connection(connection).openSession()) {
        assertThat(price(id).apply(session)).isEqualTo(2);
      }
      connection.rollback();
    }
    assertThat(b.read(price(id))).isEqualTo(1);
  }

  @Test
  void aNativeUpdateReachesEntitiesAndTheirCollections() {
    Author author = new Author();
    author.tags.add("old");
    a.persist(author);
    Function<Session, Set<String>> tags = s -> Set.copyOf(s.find(Author.class, author.id).tags);
    b.warm(tags);
    assertThat(b.hit(price(id))).isEqualTo(1);

    a.write(
        s -> {
          s.createNativeMutationQuery("update Item set price = 2 where id = " + id).executeUpdate();
          s.createNativeMutationQuery("update Author_tags set tags = 'new' where tags = 'old'")
              .executeUpdate();
        });
    assertThat(b.read(price(id))).isEqualTo(2);
    assertThat(b.read(tags)).containsExactly("new");
  }

  @Test
  void bulkStatementsReachTheCollectionsOfAnUncachedOwnerAndQueriesDoNot() {
    Playlist list = new Playlist();
    list.songs.add("a");
    a.persist(list);
    Function<Session, Set<String>> songs = s -> Set.copyOf(s.find(Playlist.class, list.id).songs);
    String append = "update Playlist_songs set songs = songs || 'a' where Playlist_id = " + list.id;
    List<Consumer<Session>> ways =
        List.of(
            s -> s.createNativeMutationQuery(append).executeUpdate(),
            s -> {
              try (Session child = s.sessionWithOptions().connection().openSession()) {
                child.createNativeMutationQuery(append).executeUpdate();
              }
            },
            s ->
                s.createNativeQuery(append, Object.class)
                    .addSynchronizedQuerySpace("Playlist_songs")
                    .executeUpdate(),
            s ->
                s.createNativeQuery(append, Object.class)
                    .addSynchronizedEntityClass(Playlist.class)
                    .executeUpdate());
    String song = "a";
    for (Consumer<Session> way : ways) {
      b.warm(songs);
      a.write(way);
      song += "a";
      assertThat(b.read(songs)).containsExactly(song);
    }

    b.warm(songs);
    a.write(
        s -> {
          setPrice(id, 2).accept(s);
          s.flush();
          s.createSelectionQuery("from Playlist", Playlist.class).getResultList();
          s.createNativeQuery("WITH p AS (SELECT id FROM Playlist) SELECT id FROM p", Long.class)
              .list();
          s.persist(new Ticket());
        });
    long before = b.statements();
    assertThat(b.read(songs)).containsExactly(song);
    assertThat(b.statements() - before).as("the owner's statement alone").isOne();

    a.write(s -> s.createMutationQuery("delete Playlist where id = " + list.id).executeUpdate());
    site.sql("insert into Playlist (id) values (%d)".formatted(list.id));
    assertThat(b.read(songs)).isEmpty();
  }

  @Test
  void evictionsAndRefreshesReachTheOtherNode() {
    Consumer<Session> refresh =
        s ->
            s.createSelectionQuery("from Item where id = " + id, Item.class)
                .setCacheMode(CacheMode.REFRESH)
                .getResultList();
    List<Runnable> ways =
        List.of(
            () -> a.factory.getCache().evict(Item.class, id),
            () -> a.factory.getCache().evict(Item.class),
            () -> a.factory.getCache().evictAll(),
            () -> a.factory.getCache().evictAllRegions(),
            () -> a.factory.getCache().evictRegion("items"),
            () -> a.write(s -> s.refresh(s.find(Item.class, id))),
            () -> a.write(refresh),
            () -> a.factory.inSession(refresh),
            () ->
                a.factory.inSession(
                    s -> {
                      s.beginTransaction();
                      refresh.accept(s);
                      s.getTransaction().rollback();
                    }));
    int price = 1;
    for (Runnable evict : ways) {
      b.warm(price(id));
      site.sql("update Item set price = price + 1 where id = " + id);
      assertThat(b.hit(price(id))).isEqualTo(price);
      assertThat(b.factory.getCache().contains(Item.class, id)).isTrue();
      evict.run();
      assertThat(b.read(price(id))).isEqualTo(++price);
    }
  }

  @Test
  void aTransactionThatWritesVeryManyKeysLocksTheirRegion() {
    List<Long> statementsWhileLocked = new ArrayList<>();
    a.write(
        session -> {
          EntityPersister items =
              ((SessionFactoryImplementor) a.factory)
                  .getMappingMetamodel()
                  .getEntityDescriptor(Item.class);
          EntityDataAccess access = items.getCacheAccessStrategy();
          for (long absent = -10_001; absent < 0; absent++) {
            Object key = access.generateCacheKey(absent, items, items.getFactory(), null);
            access.remove((SharedSessionContractImplementor) session, key);
          }
          Node.aroundCommit(
              session,
              () -> {
                b.warm(price(id));
                statementsWhileLocked.add(b.statements());
                b.read(price(id));
                statementsWhileLocked.add(b.statements());
              },
              () -> {});
        });
    assertThat(statementsWhileLocked).hasSize(2).doesNotHaveDuplicates();
    b.warm(price(id));
    assertThat(a.hit(price(id))).isEqualTo(1);
  }

  @Test
  void statisticsCountHitsMissesPutsAndEntries() {
    a.factory.getCache().evictEntityData(Item.class);
    a.factory.getStatistics().clear();
    a.read(price(id));
    a.read(price(id));
    CacheRegionStatistics items = a.factory.getStatistics().getDomainDataRegionStatistics("items");
    assertThat(
            List.of(
                items.getMissCount(),
                items.getPutCount(),
                items.getHitCount(),
                items.getElementCountInMemory()))
        .containsExactly(1L, 1L, 1L, 1L);
  }
}
