package io.tieredcache.hibernate;

import static org.hibernate.annotations.CacheConcurrencyStrategy.NONSTRICT_READ_WRITE;
import static org.hibernate.annotations.CacheConcurrencyStrategy.READ_ONLY;
import static org.hibernate.annotations.CacheConcurrencyStrategy.READ_WRITE;
import static org.hibernate.annotations.CacheConcurrencyStrategy.TRANSACTIONAL;

import jakarta.persistence.AttributeConverter;
import jakarta.persistence.Convert;
import jakarta.persistence.ElementCollection;
import jakarta.persistence.Embeddable;
import jakarta.persistence.EmbeddedId;
import jakarta.persistence.Entity;
import jakarta.persistence.FetchType;
import jakarta.persistence.GeneratedValue;
import jakarta.persistence.GenerationType;
import jakarta.persistence.Id;
import jakarta.persistence.IdClass;
import jakarta.persistence.Inheritance;
import jakarta.persistence.InheritanceType;
import jakarta.persistence.JoinColumn;
import jakarta.persistence.ManyToMany;
import jakarta.persistence.ManyToOne;
import jakarta.persistence.OneToMany;
import jakarta.persistence.Version;
import java.io.Serializable;
import java.math.BigDecimal;
import java.sql.Timestamp;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import org.hibernate.annotations.Cache;
import org.hibernate.annotations.Immutable;
import org.hibernate.annotations.NaturalId;
import org.hibernate.annotations.NaturalIdCache;

/** One entity for each way of mapping that the cache must serve. */
final class Model {
  static final Class<?>[] ALL = {
    Item.class, Author.class, Book.class, Country.class, Note.class, Ledger.class, Line.class,
    Seat.class, Shelf.class, Token.class, Rate.class, Animal.class, Dog.class, Ticket.class,
    Playlist.class
  };

  private Model() {}

  enum Genre {
    CRIME,
    POETRY {}
  }

  record Money(long cents) implements Serializable {}

  public static final class MoneyConverter implements AttributeConverter<Money, Long> {
    @Override
    public Long convertToDatabaseColumn(Money money) {
      return money == null ? null : money.cents();
    }

    @Override
    public Money convertToEntityAttribute(Long cents) {
      return cents == null ? null : new Money(cents);
    }
  }

  @Embeddable
  record Address(String street, String city) {}

  @Entity(name = "Author")
  @Cache(usage = READ_WRITE, region = "authors")
  @NaturalIdCache(region = "authors")
  static class Author {
    @Id long id = Site.nextId();
    @Version int version;

    @NaturalId(mutable = true)
    String email = id + "@example.com";

    Address address;

    @ElementCollection
    @Cache(usage = READ_WRITE, region = "tags")
    Set<String> tags = new HashSet<>();

    @OneToMany
    @JoinColumn(name = "author_id")
    @Cache(usage = READ_WRITE, region = "authors")
    List<Book> books = new ArrayList<>();
  }

  @Entity(name = "Book")
  @Cache(usage = READ_WRITE)
  static class Book {
    @Id long id = Site.nextId();
    Genre genre;
    Instant published;
    Timestamp printed;
    byte[] cover;

    @Convert(converter = MoneyConverter.class)
    Money price;

    @ManyToOne(fetch = FetchType.EAGER)
    Country country;
  }

  @Entity(name = "Country")
  @Cache(usage = READ_ONLY)
  static class Country {
    @Id String code = "c\"\\😀" + Site.nextId();
    String name;
  }

  @Entity(name = "Note")
  @Cache(usage = NONSTRICT_READ_WRITE)
  static class Note {
    @Id long id = Site.nextId();
    String text;
  }

  @Entity(name = "Ledger")
  @Cache(usage = TRANSACTIONAL)
  static class Ledger {
    @Id long id = Site.nextId();
    String text;
  }

  @Embeddable
  record LineId(long invoice, Genre genre) implements Serializable {}

  @Entity(name = "Line")
  @Cache(usage = READ_WRITE)
  @NaturalIdCache
  static class Line {
    @EmbeddedId LineId id = new LineId(Site.nextId(), Genre.POETRY);
    @NaturalId long batch = Site.nextId();
    @NaturalId Genre kind = Genre.CRIME;
    String text;
  }

  record SeatId(long hall, String place) implements Serializable {}

  @Entity(name = "Seat")
  @IdClass(SeatId.class)
  @Cache(usage = READ_WRITE)
  static class Seat {
    @Id long hall = Site.nextId();
    @Id String place = "A1";
    String text;
  }

  @Entity(name = "Shelf")
  @Cache(usage = READ_WRITE)
  static class Shelf {
    @Id Genre genre = Genre.POETRY;
    String text;
  }

  @Entity(name = "Token")
  @Cache(usage = READ_WRITE)
  static class Token {
    @Id UUID id = UUID.randomUUID();
    String text;
  }

  @Entity(name = "Rate")
  @Cache(usage = READ_WRITE)
  static class Rate {
    @Id BigDecimal id = new BigDecimal("1.50");
    String text;
  }

  @Entity(name = "Animal")
  @Inheritance(strategy = InheritanceType.JOINED)
  @Cache(usage = READ_WRITE)
  static class Animal {
    @Id long id = Site.nextId();
  }

  @Entity(name = "Dog")
  static class Dog extends Animal {
    String text;
  }

  @Entity(name = "Ticket")
  @Cache(usage = READ_WRITE)
  static class Ticket {
    @Id
    @GeneratedValue(strategy = GenerationType.IDENTITY)
    Long id;

    String text;
  }

  @Entity(name = "Planet")
  @Immutable
  @Cache(usage = READ_ONLY)
  static class Planet {
    @Id long id = Site.nextId();
    String text;
  }

  /** Is not cached, though its collections are. */
  @Entity(name = "Playlist")
  static class Playlist {
    @Id long id = Site.nextId();

    @ElementCollection
    @Cache(usage = READ_WRITE)
    Set<String> songs = new HashSet<>();

    @ManyToMany
    @Cache(usage = READ_WRITE)
    Set<Note> notes = new HashSet<>();
  }
}
