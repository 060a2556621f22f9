package io.tieredcache.hibernate;

import static io.tieredcache.hibernate.TwoNodes.a;
import static io.tieredcache.hibernate.TwoNodes.b;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tieredcache.hibernate.Model.Address;
import io.tieredcache.hibernate.Model.Animal;
import io.tieredcache.hibernate.Model.Author;
import io.tieredcache.hibernate.Model.Book;
import io.tieredcache.hibernate.Model.Country;
import io.tieredcache.hibernate.Model.Dog;
import io.tieredcache.hibernate.Model.Genre;
import io.tieredcache.hibernate.Model.Ledger;
import io.tieredcache.hibernate.Model.Line;
import io.tieredcache.hibernate.Model.Money;
import io.tieredcache.hibernate.Model.Note;
import io.tieredcache.hibernate.Model.Rate;
import io.tieredcache.hibernate.Model.Seat;
import io.tieredcache.hibernate.Model.SeatId;
import io.tieredcache.hibernate.Model.Shelf;
import io.tieredcache.hibernate.Model.Ticket;
import io.tieredcache.hibernate.Model.Token;
import java.math.BigDecimal;
import java.sql.Timestamp;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.hibernate.Session;
import org.hibernate.Version;
import org.junit.jupiter.api.Test;

/** Each kind of data is a hit on the other node, until it is changed or deleted. */
class MappingsTest {

  @Test
  void theSuiteRunsOnTheHibernateThatTheBuildAskedFor() {
    assertThat(Version.getVersionString()).isEqualTo(System.getProperty("test.hibernate"));
  }

  private static <E> void lifeCycle(
      E entity, Function<Session, E> find, Function<E, String> get, BiConsumer<E, String> set) {
    set.accept(entity, "first");
    a.persist(entity);
    a.warm(find);
    assertThat(get.apply(b.hit(find))).isEqualTo("first");

    a.write(session -> set.accept(find.apply(session), "second"));
    assertThat(get.apply(b.hit(find))).isEqualTo("second");
    assertThat(get.apply(a.hit(find))).isEqualTo("second");

    b.write(session -> session.remove(find.apply(session)));
    assertThat(a.read(find)).isNull();
  }

  @Test
  void nonstrictReadWrite() {
    Note note = new Note();
    lifeCycle(note, s -> s.find(Note.class, note.id), e -> e.text, (e, text) -> e.text = text);
  }

  @Test
  void transactional() {
    Ledger row = new Ledger();
    lifeCycle(row, s -> s.find(Ledger.class, row.id), e -> e.text, (e, text) -> e.text = text);
  }

  @Test
  void readOnlyIsSharedAndCannotBeUpdated() {
    Country country = new Country();
    country.name = "Chile";
    a.persist(country);
    assertThat(b.hit(s -> s.find(Country.class, country.code)).name).isEqualTo("Chile");

    assertThatThrownBy(() -> b.write(s -> s.find(Country.class, country.code).name = "Peru"))
        .hasStackTraceContaining("read-only");
    assertThat(a.read(s -> s.find(Country.class, country.code)).name).isEqualTo("Chile");
  }

  @Test
  void versionedWithAnEmbeddable() {
    Author author = new Author();
    lifeCycle(
        author,
        s -> s.find(Author.class, author.id),
        e -> e.address.city(),
        (e, text) -> e.address = new Address("High Street", text));
  }

  @Test
  void embeddedId() {
    Line line = new Line();
    lifeCycle(line, s -> s.find(Line.class, line.id), e -> e.text, (e, text) -> e.text = text);
  }

  @Test
  void idClass() {
    Seat seat = new Seat();
    SeatId id = new SeatId(seat.hall, seat.place);
    lifeCycle(seat, s -> s.find(Seat.class, id), e -> e.text, (e, text) -> e.text = text);
  }

  @Test
  void enumId() {
    lifeCycle(
        new Shelf(), s -> s.find(Shelf.class, Genre.POETRY), e -> e.text, (e, t) -> e.text = t);
  }

  @Test
  void uuidId() {
    Token token = new Token();
    lifeCycle(token, s -> s.find(Token.class, token.id), e -> e.text, (e, text) -> e.text = text);
  }

  @Test
  void generatedId() {
    Ticket row = new Ticket();
    lifeCycle(row, s -> s.find(Ticket.class, row.id), e -> e.text, (e, text) -> e.text = text);
  }

  @Test
  void subclassFoundThroughItsRoot() {
    Dog dog = new Dog();
    lifeCycle(dog, s -> (Dog) s.find(Animal.class, dog.id), e -> e.text, (e, t) -> e.text = t);
  }

  @Test
  void aWriteReachesEverySpellingOfADecimalId() {
    a.persist(new Rate());
    Function<Session, String> text = s -> s.find(Rate.class, new BigDecimal("1.5")).text;
    assertThat(b.hit(text)).isNull();
    a.write(s -> s.find(Rate.class, new BigDecimal("1.50")).text = "changed");
    assertThat(b.read(text)).isEqualTo("changed");
  }

  @Test
  void theApplicationsClassesNeedNoSettingAndNoReaderCanAlterAnEntry() {
    Book book = new Book();
    book.genre = Genre.POETRY;
    book.published = Instant.parse("2020-02-03T04:05:06Z");
    book.printed = Timestamp.from(book.published);
    book.cover = new byte[] {1, 2};
    book.price = new Money(999);
    book.country = new Country();
    a.persist(book.country, book);

    Book copy = b.hit(s -> s.find(Book.class, book.id));
    assertThat(copy).usingRecursiveComparison().isEqualTo(book);
    copy.cover[0] = 9;
    copy.printed.setNanos(9);
    assertThat(b.<Book>hit(s -> s.find(Book.class, book.id)))
        .usingRecursiveComparison()
        .isEqualTo(book);
  }

  @Test
  void elementCollection() {
    Author author = new Author();
    author.tags.add("new");
    a.persist(author);
    Function<Session, Set<String>> tags = s -> Set.copyOf(s.find(Author.class, author.id).tags);
    a.warm(tags);
    assertThat(b.hit(tags)).containsExactly("new");

    a.write(s -> s.find(Author.class, author.id).tags.add("famous"));
    assertThat(b.read(tags)).containsExactlyInAnyOrder("new", "famous");
  }

  @Test
  void collectionOfEntitiesInItsOwnersRegion() {
    Author author = new Author();
    Book book = new Book();
    author.books.add(book);
    a.persist(book, author);
    Function<Session, List<Long>> books =
        s -> s.find(Author.class, author.id).books.stream().map(each -> each.id).toList();
    a.warm(books);
    assertThat(b.hit(books)).containsExactly(book.id);

    a.write(s -> s.find(Author.class, author.id).books.clear());
    assertThat(b.read(books)).isEmpty();
  }

  private static Function<Session, Author> byEmail(String email) {
    return session -> session.bySimpleNaturalId(Author.class).load(email);
  }

  @Test
  void mutableNaturalIdMovesBetweenRows() {
    Author first = new Author();
    Author second = new Author();
    a.persist(first, second);
    String email = first.email;
    a.warm(byEmail(email));
    assertThat(b.hit(byEmail(email)).id).isEqualTo(first.id);

    a.write(s -> s.find(Author.class, first.id).email = "old." + email);
    assertThat(b.read(byEmail(email))).isNull();
    a.write(s -> s.find(Author.class, second.id).email = email);
    assertThat(b.warm(byEmail(email)).id).isEqualTo(second.id);
    assertThat(a.hit(byEmail(email)).id).isEqualTo(second.id);

    a.write(s -> s.remove(s.find(Author.class, second.id)));
    assertThat(b.read(byEmail(email))).isNull();
  }

  @Test
  void compoundNaturalIdOfACompositeId() {
    Line line = new Line();
    a.persist(line);
    Function<Session, Line> find =
        s -> s.byNaturalId(Line.class).using("batch", line.batch).using("kind", line.kind).load();
    a.warm(find);
    assertThat(b.hit(find).id).isEqualTo(line.id);
  }
}
