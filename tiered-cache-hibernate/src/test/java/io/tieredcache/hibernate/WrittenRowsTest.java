package io.tieredcache.hibernate;

import static io.tieredcache.hibernate.Item.price;
import static io.tieredcache.hibernate.Item.queriedPrice;
import static io.tieredcache.hibernate.Item.setPrice;
import static io.tieredcache.hibernate.TwoNodes.a;
import static io.tieredcache.hibernate.TwoNodes.b;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.hibernate.annotations.CacheConcurrencyStrategy.READ_WRITE;

import io.tieredcache.hibernate.Model.Author;
import io.tieredcache.hibernate.Model.Playlist;
import io.tieredcache.hibernate.Model.Ticket;
import jakarta.persistence.CacheStoreMode;
import jakarta.persistence.Column;
import jakarta.persistence.Entity;
import jakarta.persistence.EntityExistsException;
import jakarta.persistence.Id;
import jakarta.persistence.ManyToOne;
import jakarta.persistence.Version;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import org.hibernate.CacheMode;
import org.hibernate.Session;
import org.hibernate.annotations.Cache;
import org.hibernate.annotations.ColumnDefault;
import org.hibernate.annotations.ColumnTransformer;
import org.hibernate.annotations.DynamicInsert;
import org.hibernate.annotations.DynamicUpdate;
import org.hibernate.annotations.SQLRestriction;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What is cached of a transaction's inserts, updates and refreshes. */
class WrittenRowsTest {
  private static final Site site = new Site();
  private static final Class<?>[] MODEL = {
    Item.class,
    Ticket.class,
    Playlist.class,
    Model.Note.class,
    Order.class,
    Mirror.class,
    Shouted.class,
    Draft.class,
    Parcel.class,
    Folder.class
  };
  private static final Node writer = site.node(MODEL);
  private static final Node reader = site.node(MODEL);

  @AfterAll
  static void stop() {
    site.close();
  }

  @Entity(name = "Purchase")
  @Cache(usage = READ_WRITE)
  @SQLRestriction("not hidden")
  static class Order {
    @Id long id = Site.nextId();
    boolean hidden;
  }

  @Entity(name = "Mirror")
  @Cache(usage = READ_WRITE)
  static class Mirror {
    @Id long id = Site.nextId();
    int amount = 1;

    @Column(name = "amount", insertable = false, updatable = false)
    Integer copy;
  }

  @Entity(name = "Shouted")
  @Cache(usage = READ_WRITE)
  static class Shouted {
    @Id long id = Site.nextId();

    @ColumnTransformer(write = "upper(?)")
    String text = "quiet";
  }

  @Entity(name = "Draft")
  @Cache(usage = READ_WRITE)
  @DynamicInsert
  @DynamicUpdate
  static class Draft {
    @Id long id = Site.nextId();
    @Version int version;
    BigDecimal fee = new BigDecimal("1.50");
    Instant due = Instant.EPOCH;
    int pages;

    @ColumnDefault("'untitled'")
    String title = "title";

    @Column(updatable = false)
    String author = "ann";

    @Override
    public String toString() {
      return Arrays.asList(version, fee, due, pages, title, author).toString();
    }
  }

  /** Has fewer attributes than its embeddable. */
  @Entity(name = "Parcel")
  @Cache(usage = READ_WRITE)
  static class Parcel {
    @Id long id = Site.nextId();
    Model.Address address = new Model.Address("Quay", "Leith");
  }

  @Entity(name = "Folder")
  @Cache(usage = READ_WRITE)
  static class Folder {
    @Id long id = Site.nextId();
    @ManyToOne Folder parent;
  }

  @Test
  void anEmbeddableIsCachedAsItWasWritten() {
    Parcel parcel = new Parcel();
    writer.persist(parcel);
    assertThat(reader.hit(s -> s.find(Parcel.class, parcel.id)).address).isEqualTo(parcel.address);
  }

  private static void assertAsInTheDatabase(Draft draft) {
    Function<Session, String> find = s -> s.find(Draft.class, draft.id).toString();
    String cached = reader.read(find);
    reader.factory.getCache().evict(Draft.class, draft.id);
    assertThat(cached).isEqualTo(reader.miss(find));
  }

  @Test
  void anUpdateIsAHitOnAnotherNodeAlsoRightAfterThatNodesOwn() {
    long id = Item.create(writer, 0);
    for (int price = 1; price < 5; price++) {
      (price % 2 == 0 ? writer : reader).write(setPrice(id, price));
      assertThat((price % 2 == 0 ? reader : writer).hit(price(id))).isEqualTo(price);
    }
  }

  @Test
  void anUpdateThatAnotherNodeOvertakesUnheardIsNotCached() {
    long id = Item.create(writer, 1);
    writer.write(
        session -> {
          setPrice(id, 2).accept(session);
          Node.aroundCommit(session, () -> {}, () -> reader.write(setPrice(id, 3)));
        });
    assertThat(writer.miss(price(id))).isEqualTo(3);
    assertThat(reader.read(price(id))).isEqualTo(3);
  }

  @Test
  void onlyTheLastOfATransactionsWritesCounts() {
    long id = Item.create(writer, 1);
    List<Consumer<Session>> afterwards =
        List.of(
            s ->
                s.createMutationQuery("update Item set price = 9 where id = " + id).executeUpdate(),
            s -> {
              s.setCacheMode(CacheMode.IGNORE);
              setPrice(id, 9).accept(s);
            },
            s -> {
              try (Session child = s.sessionWithOptions().connection().openSession()) {
                setPrice(id, 9).accept(child);
                child.flush();
              }
            });
    for (Consumer<Session> last : afterwards) {
      writer.write(setPrice(id, 2).andThen(Session::flush).andThen(last));
      assertThat(reader.read(price(id))).isEqualTo(9);
    }
  }

  @Test
  void anUpdateOfSomeColumnsIsCachedOnlyIfTheOthersAreCurrent() {
    Draft draft = new Draft();
    writer.persist(draft);
    Function<Session, Draft> find = s -> s.find(Draft.class, draft.id);
    writer.write(s -> find.apply(s).pages = 1);
    assertThat(reader.hit(find).pages).isOne();

    writer.factory.inSession(
        session -> {
          Draft loaded = find.apply(session);
          reader.write(s -> s.createMutationQuery("update Draft set title = 'x'").executeUpdate());
          session.beginTransaction();
          loaded.pages = 2;
          session.getTransaction().commit();
        });
    assertThat(reader.read(find).title).isEqualTo("x");
  }

  @Test
  void whatTheDatabaseStoresOtherwiseIsReadFromIt() {
    List<Consumer<Draft>> edits =
        List.of(
            draft -> draft.fee = new BigDecimal("2.345"),
            draft -> draft.due = Instant.ofEpochSecond(1, 123_456_789),
            draft -> draft.title = null,
            draft -> draft.author = "bob");
    for (Consumer<Draft> edit : edits) {
      Draft inserted = new Draft();
      edit.accept(inserted);
      Draft updated = new Draft();
      writer.persist(inserted, updated);
      writer.write(
          s -> edit.andThen(draft -> draft.pages++).accept(s.find(Draft.class, updated.id)));
      assertAsInTheDatabase(inserted);
      assertAsInTheDatabase(updated);
    }
  }

  @Test
  void soIsWhatTheMappingTransformsMirrorsOrHides() {
    Order order = new Order();
    Mirror mirror = new Mirror();
    Shouted shouted = new Shouted();
    writer.persist(order, mirror, shouted);
    assertThat(reader.read(s -> s.find(Shouted.class, shouted.id)).text).isEqualTo("QUIET");
    assertThat(reader.read(s -> s.find(Mirror.class, mirror.id)).copy).isOne();

    writer.write(
        s -> {
          s.find(Order.class, order.id).hidden = true;
          s.find(Mirror.class, mirror.id).amount = 2;
        });
    assertThat(reader.<Order>read(s -> s.find(Order.class, order.id))).isNull();
    assertThat(reader.read(s -> s.find(Mirror.class, mirror.id)).copy).isEqualTo(2);
  }

  @Test
  void everyKindOfInsertEndsTheEntryOfAnEarlierRow() {
    long id = Item.create(writer, 0);
    List<Consumer<Item>> inserts =
        List.of(
            writer::persist,
            item -> writer.factory.inStatelessTransaction(s -> s.insert(item)),
            item ->
                writer.write(
                    s -> {
                      s.setCacheMode(CacheMode.IGNORE);
                      s.persist(item);
                    }));
    for (Consumer<Item> insert : inserts) {
      Item item = new Item();
      item.id = id;
      item.price = reader.warm(price(id)) + 1;
      site.sql("delete from Item where id = " + id);
      insert.accept(item);
      assertThat(reader.read(price(id))).isEqualTo(item.price);
    }
  }

  @Test
  void soDoesOneWithAnIdentityColumn() {
    for (String text : List.of("first", "second")) {
      site.sql("truncate table Ticket restart identity");
      Ticket ticket = new Ticket();
      ticket.text = text;
      writer.persist(ticket);
      assertThat(reader.warm(s -> s.find(Ticket.class, 1L)).text).isEqualTo(text);
    }
  }

  @Test
  void soDoesOneWhoseCollectionIsNull() {
    Playlist list = new Playlist();
    list.songs.add("old");
    writer.persist(list);
    Function<Session, Set<String>> songs = s -> Set.copyOf(s.find(Playlist.class, list.id).songs);
    reader.warm(songs);
    site.sql("delete from Playlist_songs; delete from Playlist");

    Playlist next = new Playlist();
    next.id = list.id;
    next.songs = null;
    writer.persist(next);
    assertThat(reader.read(songs)).isEmpty();
  }

  @Test
  void anOldEntryDoesNotPassForAParentThatIsPersistedAfterItsChild() {
    Folder old = new Folder();
    writer.persist(old);
    assertThat(writer.<Folder>hit(s -> s.find(Folder.class, old.id))).isNotNull();
    site.sql("delete from Folder where id = " + old.id);

    Folder child = new Folder();
    child.parent = new Folder();
    child.parent.id = old.id;
    writer.persist(child, child.parent);
    assertThat(reader.read(s -> s.find(Folder.class, child.id)).parent.id).isEqualTo(old.id);
  }

  @Test
  void aSessionGetsHitsAgainAfterAPersistThatFailed() {
    long id = Item.create(writer, 1);
    Folder folder = new Folder();
    Folder twin = new Folder();
    twin.id = folder.id;
    writer.factory.inSession(
        session -> {
          session.beginTransaction();
          session.persist(folder);
          assertThatThrownBy(() -> session.persist(twin)).isInstanceOf(EntityExistsException.class);
          session.getTransaction().rollback();

          long before = writer.statements();
          assertThat(price(id).apply(session)).isOne();
          assertThat(writer.statements()).isEqualTo(before);
        });
  }

  @Test
  void aLargeImportLeavesOtherEntriesCached() {
    long id = Item.create(writer, 1);
    writer.write(
        session -> {
          for (int i = 0; i <= 10_000; i++) {
            Item item = new Item();
            item.id = Site.nextId();
            session.persist(item);
          }
        });
    assertThat(reader.hit(price(id))).isOne();
  }

  @Test
  void naturalIdsAreCachedAsTheyAreWritten() {
    Author author = new Author();
    a.persist(author);
    assertThat(b.hit(s -> s.bySimpleNaturalId(Author.class).load(author.email)).id)
        .isEqualTo(author.id);

    String next = "new." + author.email;
    a.write(s -> s.find(Author.class, author.id).email = next);
    assertThat(b.hit(s -> s.bySimpleNaturalId(Author.class).load(next)).id).isEqualTo(author.id);
    assertThat(b.<Author>read(s -> s.bySimpleNaturalId(Author.class).load(author.email))).isNull();
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void eachModeThatRefreshesStoresTheNewRowAndResult(boolean inTransaction) {
    long id = Item.create(writer, 1);
    for (CacheMode mode : CacheMode.values()) {
      if (mode.getJpaStoreMode() == CacheStoreMode.REFRESH) {
        int next = reader.warm(queriedPrice(id)) + 1;
        reader.warm(price(id));
        site.sql("update Item set price = %d where id = %d".formatted(next, id));
        Consumer<Session> refresh =
            session -> {
              session.setCacheMode(mode);
              assertThat(session.byId(Item.class).load(id).price).isEqualTo(next);
              assertThat(queriedPrice(id).apply(session)).isEqualTo(next);
            };
        if (inTransaction) {
          writer.write(refresh);
        } else {
          writer.factory.inSession(refresh);
        }
        assertThat(reader.hit(price(id))).isEqualTo(next);
        assertThat(reader.hit(queriedPrice(id))).isEqualTo(next);
      }
    }
    writer.write(setPrice(id, 0));
    assertThat(reader.read(queriedPrice(id))).isZero();
  }

  @Test
  void aRefreshThatAWriteOvertakesIsNotCached() {
    long id = Item.create(writer, 1);
    reader.write(
        session -> {
          session.setCacheMode(CacheMode.REFRESH);
          assertThat(session.byId(Item.class).load(id).price).isOne();
          writer.write(setPrice(id, 2));
        });
    assertThat(writer.read(price(id))).isEqualTo(2);
  }
}
