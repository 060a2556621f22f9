package io.tieredcache.hibernate;

import static io.tieredcache.hibernate.Item.price;
import static io.tieredcache.hibernate.Item.queriedPrice;
import static io.tieredcache.hibernate.TwoNodes.a;
import static io.tieredcache.hibernate.TwoNodes.b;
import static io.tieredcache.hibernate.TwoNodes.site;
import static org.assertj.core.api.Assertions.assertThat;

import io.tieredcache.hibernate.Model.Author;
import io.tieredcache.hibernate.Model.Playlist;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import org.hibernate.LockMode;
import org.hibernate.Session;
import org.hibernate.StatelessSession;
import org.junit.jupiter.api.Test;

/** The writes of a {@link StatelessSession}, of which Hibernate reports only some. */
class StatelessTest {
  private final long id = Item.create(a, 1);

  /** The other node caches the old data after the write and before its commit, if it can. */
  private static <T> T after(Consumer<StatelessSession> write, Function<Session, T> read) {
    T before = b.warm(read);
    a.factory.inStatelessTransaction(
        session -> {
          write.accept(session);
          assertThat(b.warm(read)).isEqualTo(before);
        });
    return b.read(read);
  }

  private static Consumer<StatelessSession> hql(String statement) {
    return session -> session.createMutationQuery(statement).executeUpdate();
  }

  private static Consumer<StatelessSession> sql(String statement) {
    return session -> session.createNativeMutationQuery(statement).executeUpdate();
  }

  private Item item(int price) {
    Item item = new Item();
    item.id = id;
    item.price = price;
    return item;
  }

  @Test
  void aBulkStatementReachesEntitiesAndQueries() {
    String add = "update Item set price = price + 1 where id = " + id;
    assertThat(after(hql(add), price(id))).isEqualTo(2);
    assertThat(after(hql(add), queriedPrice(id))).isEqualTo(3);
  }

  @Test
  void aBulkStatementReachesTheCollectionsOfAnUncachedOwner() {
    Playlist list = new Playlist();
    list.songs.add("a");
    a.persist(list);
    Function<Session, Set<String>> songs = s -> Set.copyOf(s.find(Playlist.class, list.id).songs);

    String rename = "UPDATE playlist_songs SET songs = 'b' WHERE playlist_id = " + list.id;
    assertThat(after(sql(rename), songs)).containsExactly("b");

    b.warm(songs);
    a.factory.inStatelessTransaction(hql("delete Playlist where id = " + list.id));
    site.sql("insert into Playlist (id) values (%d)".formatted(list.id));
    assertThat(b.read(songs)).isEmpty();
  }

  @Test
  void anUpdateAnUpsertAndADeleteReachTheEntity() {
    assertThat(after(s -> s.update(item(2)), price(id))).isEqualTo(2);
    assertThat(after(s -> s.upsert(item(3)), price(id))).isEqualTo(3);
    Function<Session, Boolean> exists = s -> s.find(Item.class, id) != null;
    assertThat(after(s -> s.delete(item(3)), exists)).isFalse();
  }

  @Test
  void anUpdateReachesNaturalIdsAndCollections() {
    Author author = new Author();
    a.persist(author);
    String email = author.email;
    Function<Session, Set<String>> tags = s -> Set.copyOf(s.find(Author.class, author.id).tags);

    author.tags = Set.of("new");
    assertThat(after(s -> s.update(author), tags)).containsExactly("new");
    author.email = "old." + email;
    Function<Session, Boolean> known = s -> s.bySimpleNaturalId(Author.class).load(email) != null;
    assertThat(after(s -> s.update(author), known)).isFalse();
  }

  @Test
  void anInsertEndsQueryResults() {
    Function<Session, Long> count =
        s ->
            s.createSelectionQuery("select count(*) from Playlist", Long.class)
                .setCacheable(true)
                .getSingleResult();
    long before = b.warm(count);
    assertThat(after(s -> s.insert(new Playlist()), count)).isEqualTo(before + 1);
  }

  @Test
  void readsInsertsAndWritesOfOtherTablesLeaveEntitiesCached() {
    b.warm(price(id));
    Item other = new Item();
    other.id = Site.nextId();
    a.factory.inStatelessTransaction(
        session -> {
          session.insert(other);
          session.get(Item.class, other.id, LockMode.PESSIMISTIC_WRITE);
          hql("delete Playlist where id < 0").accept(session);
        });
    assertThat(b.hit(price(id))).isEqualTo(1);
  }

  @Test
  void aWriteOnTheApplicationsConnectionIsLockedAtOnce() throws SQLException {
    try (Site own = new Site();
        Connection connection = own.connect()) {
      Node node = own.node(Item.class);
      Node reader = own.node(Item.class);
      long item = Item.create(node, 1);
      connection.setAutoCommit(false);
      try (StatelessSession session = node.factory.openStatelessSession(connection)) {
        hql("update Item set price = 2").accept(session);
      }
      assertThat(reader.warm(price(item))).isEqualTo(1);
      connection.commit();
      assertThat(reader.read(price(item))).isEqualTo(2);
    }
  }
}
