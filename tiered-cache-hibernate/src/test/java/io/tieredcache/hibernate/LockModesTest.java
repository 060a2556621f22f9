package io.tieredcache.hibernate;

import static org.assertj.core.api.Assertions.assertThat;
import static org.hibernate.annotations.CacheConcurrencyStrategy.READ_WRITE;

import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import jakarta.persistence.LockModeType;
import jakarta.persistence.Version;
import java.util.List;
import java.util.function.Function;
import org.assertj.core.api.SoftAssertions;
import org.hibernate.Hibernate;
import org.hibernate.Session;
import org.hibernate.annotations.Cache;
import org.hibernate.query.SelectionQuery;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Some lock modes raise a row's version, of which Hibernate tells the cache little or nothing. */
class LockModesTest {
  private static final Site site = new Site();
  private static final Node writer = site.node(Account.class);
  private static final Node reader = site.node(Account.class);

  @AfterAll
  static void stop() {
    site.close();
  }

  @Entity(name = "Account")
  @Cache(usage = READ_WRITE)
  static class Account {
    @Id long id = Site.nextId();
    @Version int version;
    int balance;

    List<Integer> state() {
      return List.of(version, balance);
    }
  }

  private enum Route {
    FIND,
    FIND_AGAIN,
    FIND_PROXY,
    LOCK,
    REFRESH,
    QUERY
  }

  private enum Sequel {
    NOTHING,
    UPDATE,
    REFRESH,
    CLEAR
  }

  private static Account lock(Session session, long id, Route route, LockModeType mode) {
    switch (route) {
      case FIND -> session.find(Account.class, id, mode);
      case FIND_AGAIN -> session.find(Account.class, session.find(Account.class, id).id, mode);
      case FIND_PROXY -> {
        Hibernate.initialize(session.getReference(Account.class, id));
        session.find(Account.class, id, mode);
      }
      case LOCK -> session.lock(session.find(Account.class, id), mode);
      case REFRESH -> session.refresh(session.find(Account.class, id), mode);
      case QUERY -> query(session, id).setLockMode(mode).getSingleResult();
    }
    return Hibernate.unproxy(session.find(Account.class, id), Account.class);
  }

  private static SelectionQuery<Account> query(Session session, long id) {
    return session
        .createSelectionQuery("from Account where id = :id", Account.class)
        .setParameter("id", id);
  }

  @ParameterizedTest
  @EnumSource(names = {"OPTIMISTIC_FORCE_INCREMENT", "PESSIMISTIC_FORCE_INCREMENT"})
  void entitiesAndQueryResultsHaveTheVersionOfTheDatabase(LockModeType mode) {
    SoftAssertions softly = new SoftAssertions();
    for (Route route : Route.values()) {
      for (Sequel sequel : Sequel.values()) {
        Account account = new Account();
        writer.persist(account);
        long id = account.id;
        Function<Session, List<Integer>> found = s -> s.find(Account.class, id).state();
        Function<Session, List<Integer>> queried =
            s -> query(s, id).setCacheable(true).getSingleResult().state();
        reader.warm(queried);
        assertThat(reader.hit(found)).isEqualTo(reader.hit(queried));

        writer.write(
            session -> {
              Account locked = lock(session, id, route, mode);
              switch (sequel) {
                case NOTHING -> {}
                case UPDATE -> locked.balance++;
                case REFRESH -> session.refresh(locked);
                case CLEAR -> session.clear();
              }
            });

        List<List<Integer>> cached = List.of(reader.read(found), reader.read(queried));
        List<Integer> stored = reader.miss(s -> query(s, id).getSingleResult().state());
        softly.assertThat(cached).as("%s, then %s", route, sequel).containsOnly(stored);
      }
    }
    softly.assertAll();
  }
}
