package io.tieredcache.hibernate;

import static org.assertj.core.api.Assertions.assertThat;
import static org.hibernate.annotations.CacheConcurrencyStrategy.READ_WRITE;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import java.util.List;
import java.util.function.Function;
import org.hibernate.Session;
import org.hibernate.annotations.Cache;
import org.hibernate.annotations.NaturalId;
import org.hibernate.annotations.NaturalIdCache;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Ids in columns that take several spellings for one, and in columns that do not. */
class IdSpellingsTest {
  private final Site site = new Site();

  @AfterEach
  void stop() {
    site.close();
  }

  @Entity(name = "Member")
  @Cache(usage = READ_WRITE)
  @NaturalIdCache
  static class Member {
    @Id String name;

    @NaturalId(mutable = true)
    String email;

    int visits;

    static Member named(String name) {
      Member member = new Member();
      member.name = name;
      member.email = name + "@example.com";
      return member;
    }
  }

  private static Function<Session, Integer> visits(String name) {
    return session -> session.find(Member.class, name).visits;
  }

  private Node startIgnoringCase() {
    assumeTrue(System.getProperty("test.jdbc.url") == null, "Only H2 has this setting");
    site.sql("set collation english strength primary");
    return site.node(Member.class);
  }

  @Test
  void aWriteOrEvictionInAnySpellingReachesAllOthers() {
    Node writer = startIgnoringCase();
    Node reader = site.node(Member.class);
    writer.persist(Member.named("René"));
    List<String> spellings = List.of("René", "rene", "RENE", "rEnÉ");
    int count = 0;
    for (String written : spellings) {
      for (boolean announced : List.of(true, false)) {
        for (String read : spellings) {
          reader.warm(visits(read));
          assertThat(reader.hit(visits(read))).isEqualTo(count);
        }
        if (announced) {
          writer.write(s -> s.find(Member.class, written).visits++);
        } else {
          site.sql("update Member set visits = visits + 1");
          writer.factory.getCache().evict(Member.class, written);
        }
        count++;
      }
    }
    assertThat(reader.read(visits("rEnÉ"))).isEqualTo(count);
  }

  @Test
  void theSameHoldsForNaturalIds() {
    Node node = startIgnoringCase();
    node.persist(Member.named("ann"));
    Function<Session, Member> byEmail =
        s -> s.bySimpleNaturalId(Member.class).getReference("Ann@Example.com");
    assertThat(node.warm(byEmail)).isNotNull();

    node.write(s -> s.find(Member.class, "ann").email = "other@example.com");
    assertThat(node.read(byEmail)).isNull();
  }

  @Test
  void whereCaseMattersEachSpellingKeepsItsOwnRow() {
    Node node = site.node(Member.class);
    List<String> names = List.of("ann", "Ann", "aNN", "ANN");
    for (String name : names) {
      Member member = Member.named(name);
      member.visits = names.indexOf(name);
      node.persist(member);
    }
    names.forEach(name -> node.warm(visits(name)));
    names.forEach(name -> assertThat(node.hit(visits(name))).isEqualTo(names.indexOf(name)));
  }
}
