package io.tieredcache.hibernate;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.tieredcache.hibernate.Model.Author;
import io.tieredcache.hibernate.Model.Book;
import io.tieredcache.hibernate.Model.Dog;
import io.tieredcache.hibernate.Model.Line;
import io.tieredcache.hibernate.Model.Note;
import io.tieredcache.hibernate.Model.Playlist;
import io.tieredcache.hibernate.Model.Rate;
import io.tieredcache.hibernate.Model.Seat;
import io.tieredcache.hibernate.Model.SeatId;
import io.tieredcache.hibernate.Model.Token;
import io.tieredcache.testkit.KafkaServer;
import jakarta.persistence.Column;
import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import jakarta.persistence.Inheritance;
import jakarta.persistence.InheritanceType;
import jakarta.persistence.ManyToOne;
import jakarta.persistence.OneToMany;
import jakarta.persistence.PrimaryKeyJoinColumn;
import jakarta.persistence.SecondaryTable;
import jakarta.persistence.Table;
import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;
import org.hibernate.Session;
import org.hibernate.annotations.Cache;
import org.hibernate.annotations.CacheConcurrencyStrategy;
import org.hibernate.annotations.NaturalId;
import org.hibernate.annotations.NaturalIdCache;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Debezium's events end the entries that their rows stand for, and spare the others. */
class ChangesElsewhereTest {
  private static final Site site = new Site();
  private static final String topic = site.name + ".all";
  private static Producer<String, String> producer;
  private static Node node;

  @Entity(name = "Review")
  @Table(name = "\"Reviews\"")
  @Cache(usage = CacheConcurrencyStrategy.READ_WRITE)
  @NaturalIdCache
  static class Review {
    @Id @ManyToOne Note note;
    @Id int line = 1;
    @NaturalId String source = "web";
    @NaturalId long serial = Site.nextId();
  }

  @Entity(name = "Garage")
  @SecondaryTable(
      name = "garage_details",
      pkJoinColumns = @PrimaryKeyJoinColumn(name = "of_garage"))
  @Cache(usage = CacheConcurrencyStrategy.READ_WRITE)
  static class Garage {
    @Id long id = Site.nextId();

    @Column(table = "garage_details")
    String details = "dry";

    @OneToMany(mappedBy = "garage")
    @Cache(usage = CacheConcurrencyStrategy.READ_WRITE)
    List<Vehicle> vehicles = new ArrayList<>();
  }

  @Entity(name = "Vehicle")
  @Inheritance(strategy = InheritanceType.TABLE_PER_CLASS)
  @Cache(usage = CacheConcurrencyStrategy.READ_WRITE)
  @NaturalIdCache
  static class Vehicle {
    @Id long id = Site.nextId();
    @NaturalId String plate = "p" + id;
    @ManyToOne Garage garage;
  }

  @Entity(name = "Van")
  static class Van extends Vehicle {}

  @Entity(name = "Shift")
  @Cache(usage = CacheConcurrencyStrategy.READ_WRITE)
  static class Shift {
    @Id LocalDateTime id;
  }

  @Entity(name = "Slot")
  @Cache(usage = CacheConcurrencyStrategy.READ_WRITE)
  static class Slot {
    @Id LocalTime id;
  }

  @BeforeAll
  static void start() {
    String brokers = KafkaServer.shared().bootstrapServers();
    KafkaServer.shared().createTopic(topic, 1);
    producer =
        new KafkaProducer<>(
            Map.of("bootstrap.servers", brokers), new StringSerializer(), new StringSerializer());
    node =
        site.with("tieredcache.debezium-kafka", brokers)
            .with("tieredcache.debezium-topics", site.name + ".*")
            .with("tieredcache.kafka-properties.request.timeout.ms", "20000")
            .with("hibernate.jdbc.time_zone", "GMT+05:17")
            .node(
                Stream.concat(
                        Stream.of(Model.ALL),
                        Stream.of(
                            Review.class,
                            Garage.class,
                            Vehicle.class,
                            Van.class,
                            Shift.class,
                            Slot.class))
                    .toArray(Class<?>[]::new));
    await().atMost(Duration.ofSeconds(90)).until(() -> node.manager().health().isHealthy());
  }

  @AfterAll
  static void stop() {
    producer.close();
    site.close();
  }

  /** Reports an update. Rows are JSON with single quotes, and an old row of null is unknown. */
  private static void report(String table, String before, String after) {
    send(
        "{'op':'u','source':{'db':'shop','table':'%s'},'before':%s,'after':%s}"
            .formatted(table, before, after));
  }

  private static void report(String table, String row) {
    report(table, row, row);
  }

  private static void send(String event) {
    long done = node.manager().stats().rowChanges();
    producer.send(new ProducerRecord<>(topic, event.replace('\'', '"')));
    await()
        .pollInterval(Duration.ofMillis(5))
        .atMost(Duration.ofSeconds(90))
        .until(() -> node.manager().stats().rowChanges() > done);
  }

  private static void endsOnly(
      Function<Session, ?> changed, Function<Session, ?> bystander, Runnable event) {
    node.warm(changed);
    node.warm(bystander);
    node.hit(changed);

    event.run();

    node.miss(changed);
    node.hit(bystander);
  }

  private static Function<Session, ?> find(Class<?> type, Object id) {
    return session -> session.find(type, id);
  }

  @Test
  void anUpdateBySqlIsSeen() {
    Note note = new Note();
    Note other = new Note();
    node.persist(note, other);

    endsOnly(
        find(Note.class, note.id),
        find(Note.class, other.id),
        () -> {
          site.sql("update Note set text = 'new' where id = " + note.id);
          report("note", "{'id':%d}".formatted(note.id));
        });

    assertThat(node.read(session -> session.find(Note.class, note.id)).text).isEqualTo("new");
  }

  @Test
  void eachKindOfIdIsTraced() {
    Seat[] seats = {new Seat(), new Seat()};
    Token[] tokens = {new Token(), new Token()};
    Dog[] dogs = {new Dog(), new Dog()};
    Rate[] rates = {new Rate(), new Rate()};
    rates[1].id = BigDecimal.TEN;
    Stream.<Object[]>of(seats, tokens, dogs, rates).forEach(node::persist);

    endsOnly(
        find(Seat.class, new SeatId(seats[0].hall, "A1")),
        find(Seat.class, new SeatId(seats[1].hall, "A1")),
        () -> report("SEAT", "{'PLACE':'A1','HALL':%d}".formatted(seats[0].hall)));
    endsOnly(
        find(Token.class, tokens[0].id),
        find(Token.class, tokens[1].id),
        () -> report("token", "{'id':'%s'}".formatted(tokens[0].id)));
    endsOnly(
        find(Dog.class, dogs[0].id),
        find(Dog.class, dogs[1].id),
        () -> report("dog", "{'id':%d}".formatted(dogs[0].id)));
    endsOnly(
        find(Rate.class, rates[0].id),
        find(Rate.class, rates[1].id),
        () -> report("rate", "{'id':'1.5000'}"));
  }

  @Test
  void aLocalTimeThatHibernateStoresInAnotherZoneEnds() throws SQLException {
    Shift shift = new Shift();
    shift.id = LocalDateTime.parse("2024-02-29T12:30");
    Slot slot = new Slot();
    slot.id = LocalTime.NOON;
    Note note = new Note();
    node.persist(shift, slot, note);
    LocalDateTime start = storedIdOf("Shift", LocalDateTime.class);
    LocalTime time = storedIdOf("Slot", LocalTime.class);
    assertThat(start).isNotEqualTo(shift.id);
    assertThat(time).isNotEqualTo(slot.id);

    endsOnly(
        find(Shift.class, shift.id),
        find(Note.class, note.id),
        () -> reportTyped("shift", "Timestamp", start.toInstant(ZoneOffset.UTC).toEpochMilli()));
    endsOnly(
        find(Slot.class, slot.id),
        find(Note.class, note.id),
        () -> reportTyped("slot", "NanoTime", time.toNanoOfDay()));
  }

  private static <T> T storedIdOf(String table, Class<T> type) throws SQLException {
    try (Connection connection = site.connect();
        ResultSet rows = connection.createStatement().executeQuery("select id from " + table)) {
      rows.next();
      return rows.getObject(1, type);
    }
  }

  private static void reportTyped(String table, String timeType, long id) {
    send(
        """
        {'schema':{'fields':[
           {'field':'after','fields':[{'field':'id','name':'io.debezium.time.%s'}]}]},
         'payload':{'op':'c','source':{'table':'%s'},'after':{'id':%d}}}"""
            .formatted(timeType, table, id));
  }

  @Test
  void anIdWithAReferenceAndACompoundNaturalIdAreTraced() {
    Review[] reviews = {new Review(), new Review()};
    for (Review review : reviews) {
      review.note = new Note();
      node.persist(review.note, review);
    }
    String row = "{'note_id':%d,'line':1,'source':'web','serial':%d}";

    endsOnly(
        find(Review.class, reviews[0]),
        find(Review.class, reviews[1]),
        () -> report("Reviews", row.formatted(reviews[0].note.id, 1)));
    endsOnly(
        idOf(reviews[0]),
        idOf(reviews[1]),
        () -> report("Reviews", row.formatted(1, reviews[0].serial)));
  }

  @SuppressWarnings({"deprecation", "removal"})
  private static Function<Session, ?> idOf(Review review) {
    return session ->
        session
            .byNaturalId(Review.class)
            .using("source", review.source)
            .using("serial", review.serial)
            .load();
  }

  @SuppressWarnings({"deprecation", "removal"})
  private static Function<Session, ?> idOf(Author author) {
    return session -> session.bySimpleNaturalId(Author.class).load(author.email);
  }

  @Test
  void theOldValueOfANaturalIdEnds() {
    Author[] authors = {new Author(), new Author()};
    node.persist((Object[]) authors);

    endsOnly(
        idOf(authors[0]),
        idOf(authors[1]),
        () ->
            report(
                "author",
                "{'id':1,'email':'%s'}".formatted(authors[0].email),
                "{'id':1,'email':'x'}"));
  }

  private static Function<Session, ?> booksOf(Author author) {
    return session -> session.find(Author.class, author.id).books.size();
  }

  @Test
  void aMovedElementEndsBothCollections() {
    Author[] authors = {new Author(), new Author(), new Author()};
    node.persist((Object[]) authors);
    Runnable move =
        () ->
            report(
                "book",
                "{'id':1,'author_id':%d}".formatted(authors[0].id),
                "{'id':1,'author_id':%d}".formatted(authors[1].id));

    endsOnly(booksOf(authors[0]), booksOf(authors[2]), move);
    endsOnly(booksOf(authors[1]), booksOf(authors[2]), move);
  }

  @Test
  @SuppressWarnings({"deprecation", "removal"})
  void secondaryTablesAndTablesPerClassAreTraced() {
    Garage[] garages = {new Garage(), new Garage()};
    Van[] vans = {new Van(), new Van()};
    node.persist(garages[0], garages[1], vans[0], vans[1]);
    String van = "{'id':%d,'plate':'%s','garage_id':%d}";

    endsOnly(
        find(Garage.class, garages[0].id),
        find(Garage.class, garages[1].id),
        () -> report("garage_details", "{'of_garage':%d}".formatted(garages[0].id)));
    endsOnly(
        find(Van.class, vans[0].id),
        find(Van.class, vans[1].id),
        () -> report("van", van.formatted(vans[0].id, "", 1)));
    endsOnly(
        session -> session.bySimpleNaturalId(Vehicle.class).load(vans[0].plate),
        session -> session.bySimpleNaturalId(Vehicle.class).load(vans[1].plate),
        () -> report("van", van.formatted(1, vans[0].plate, 1)));
    endsOnly(
        session -> session.find(Garage.class, garages[0].id).vehicles.size(),
        session -> session.find(Garage.class, garages[1].id).vehicles.size(),
        () -> report("van", van.formatted(1, "", garages[0].id)));
  }

  @Test
  void rowsOfCollectionTablesEndTheirOwnersCollection() {
    Playlist[] lists = {new Playlist(), new Playlist()};
    node.persist((Object[]) lists);
    for (Playlist list : lists) {
      node.warm(
          s ->
              s.find(Playlist.class, list.id).songs.size()
                  + s.find(Playlist.class, list.id).notes.size());
    }

    report("playlist_songs", "{'playlist_id':%d}".formatted(lists[0].id));
    report("playlist_note", "{'playlist_id':%d}".formatted(lists[1].id));

    assertThat(Stream.of(lists).map(list -> isCached("songs", list))).containsExactly(false, true);
    assertThat(Stream.of(lists).map(list -> isCached("notes", list))).containsExactly(true, false);
  }

  private static boolean isCached(String collection, Playlist list) {
    String role = Playlist.class.getName() + "." + collection;
    return node.factory.getCache().containsCollection(role, list.id);
  }

  @Test
  void whatCannotBeTracedClearsItsRegion() {
    Author author = new Author();
    Line line = new Line();
    Note note = new Note();
    node.persist(author, line, note);
    Function<Session, ?> bystander = find(Note.class, note.id);

    endsOnly(booksOf(author), bystander, () -> report("book", "null", "{'id':1,'author_id':1}"));
    endsOnly(find(Line.class, line.id), bystander, () -> report("line", "{'invoice':1,'genre':1}"));
    endsOnly(
        find(Line.class, line.id), bystander, () -> send("{'op':'t','source':{'table':'line'}}"));
  }

  private static Function<Session, ?> count(Class<?> entity) {
    String query = "select count(*) from " + entity.getSimpleName();
    return session -> session.createQuery(query, Long.class).setCacheable(true).list();
  }

  @Test
  void aRowEndsTheQueriesOfItsTableAndThoseOfAnyTable() {
    endsOnly(count(Note.class), count(Book.class), () -> report("note", "{'id':1}"));
    endsOnly(
        session -> session.createNativeQuery("select 1", Integer.class).setCacheable(true).list(),
        count(Book.class),
        () -> report("unmapped", "{}"));
  }
}
