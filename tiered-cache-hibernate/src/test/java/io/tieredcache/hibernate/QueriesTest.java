package io.tieredcache.hibernate;

import static io.tieredcache.hibernate.Item.queriedPrice;
import static io.tieredcache.hibernate.Item.setPrice;
import static io.tieredcache.hibernate.TwoNodes.a;
import static io.tieredcache.hibernate.TwoNodes.b;
import static io.tieredcache.hibernate.TwoNodes.site;
import static org.assertj.core.api.Assertions.assertThat;

import io.tieredcache.hibernate.Model.Book;
import io.tieredcache.hibernate.Model.Country;
import io.tieredcache.hibernate.Model.Genre;
import io.tieredcache.hibernate.Model.Money;
import io.tieredcache.hibernate.Model.Note;
import jakarta.persistence.EntityManager;
import jakarta.persistence.criteria.CriteriaBuilder;
import jakarta.persistence.criteria.CriteriaQuery;
import jakarta.persistence.criteria.Root;
import java.util.List;
import java.util.function.Function;
import java.util.stream.LongStream;
import org.hibernate.Session;
import org.junit.jupiter.api.Test;

class QueriesTest {
  private final long id = Item.create(a, 1);

  @Test
  void aResultIsSharedUntilItsTableChanges() {
    a.warm(queriedPrice(id));
    a.persist(new Note());
    assertThat(b.hit(queriedPrice(id))).isEqualTo(1);

    a.write(setPrice(id, 2));
    assertThat(b.read(queriedPrice(id))).isEqualTo(2);
  }

  @Test
  void anInsertEndsAResultAndTheNextIsCachedAtOnce() {
    Function<Session, Long> count =
        s ->
            s.createSelectionQuery("select count(*) from Item", Long.class)
                .setCacheable(true)
                .getSingleResult();
    long before = b.warm(count);
    Item.create(a, 1);
    assertThat(a.miss(count)).isEqualTo(before + 1);
    assertThat(a.hit(count)).isEqualTo(before + 1);
  }

  @Test
  void aJoinDependsOnEachTableAndKeysOnTheApplicationsTypes() {
    Book book = new Book();
    book.genre = Genre.POETRY;
    book.price = new Money(book.id);
    book.cover = new byte[] {1};
    book.country = new Country();
    a.persist(book.country, book);
    Function<Session, Book> find =
        s ->
            s.createSelectionQuery(
                    "from Book b join fetch b.country where genre = ?1 and price = ?2", Book.class)
                .setParameter(1, Genre.POETRY)
                .setParameter(2, book.price)
                .setCacheable(true)
                .getSingleResult();
    a.warm(find);
    b.hit(find).cover[0] = 9;
    assertThat(b.hit(find)).usingRecursiveComparison().isEqualTo(book);

    a.persist(new Country());
    assertThat(b.miss(find).id).isEqualTo(book.id);
  }

  @Test
  void parametersAndLimitsTellResultsApart() {
    long other = Item.create(a, 2);
    List<Long> many = LongStream.rangeClosed(id - 1_000, other).boxed().toList();
    for (int skipped = 0; skipped < 2; skipped++) {
      int first = skipped;
      Function<Session, List<Long>> page =
          s ->
              s.createSelectionQuery(
                      "select id from Item where id in ?1 order by 1 desc", Long.class)
                  .setParameterList(1, many)
                  .setFirstResult(first)
                  .setMaxResults(1)
                  .setCacheable(true)
                  .getResultList();
      a.warm(page);
      assertThat(b.hit(page)).containsExactly(first == 0 ? other : id);
    }
    a.warm(queriedPrice(id));
    assertThat(b.read(queriedPrice(other))).isEqualTo(2);
  }

  private static Function<Session, Integer> between(long least, long most) {
    return session -> {
      EntityManager manager = session;
      CriteriaBuilder builder = manager.getCriteriaBuilder();
      CriteriaQuery<Long> query = builder.createQuery(Long.class);
      Root<Item> item = query.from(Item.class);
      query
          .select(item.get("id"))
          .where(builder.ge(item.get("id"), least), builder.le(item.get("id"), most));
      return manager
          .createQuery(query)
          .setHint("org.hibernate.cacheable", true)
          .getResultList()
          .size();
    };
  }

  @Test
  void theParametersOfACriteriaQueryKeepTheirOrder() {
    a.warm(between(id, id + 1));
    a.warm(between(id + 1, id));
    for (int i = 0; i < 20; i++) {
      assertThat(b.hit(between(id, id + 1))).isEqualTo(1);
      assertThat(b.hit(between(id + 1, id))).isZero();
    }
  }

  @Test
  void aNativeQueryThatNamesNoTableDependsOnAll() {
    Function<Session, Object[]> row =
        s ->
            s.createNativeQuery("select price, 'x' from Item where id = " + id, Object[].class)
                .setCacheable(true)
                .getSingleResult();
    Object[] loaded = a.warm(row);
    assertThat(b.hit(row)).isEqualTo(loaded);

    a.write(setPrice(id, 2));
    assertThat(b.read(row)[0]).isEqualTo(2);
  }

  @Test
  void aNativeQueryOfEntities() {
    Function<Session, Item> item =
        s ->
            s.createNativeQuery("select * from Item where id = " + id, Item.class)
                .addSynchronizedEntityClass(Item.class)
                .setCacheable(true)
                .getSingleResult();
    a.warm(item);
    a.persist(new Note());
    assertThat(b.hit(item).price).isEqualTo(1);
  }

  @Test
  void aTransactionThatHasWrittenNeitherReadsNorLeavesAResult() {
    a.warm(queriedPrice(id));
    try (Session session = a.factory.openSession()) {
      session.beginTransaction();
      setPrice(id, 2).accept(session);
      assertThat(queriedPrice(id).apply(session)).isEqualTo(2);
      assertThat(b.hit(queriedPrice(id))).isEqualTo(1);
      setPrice(id, 3).accept(session);
      session.getTransaction().commit();
    }
    assertThat(a.miss(queriedPrice(id))).isEqualTo(3);
  }

  @Test
  void aNamedRegionIsMadeOnDemandEvenUnderAnEntityRegionsName() {
    Function<Session, Integer> price =
        s ->
            s.createSelectionQuery("select price from Item where id = " + id, Integer.class)
                .setCacheable(true)
                .setCacheRegion("items")
                .getSingleResult();
    a.warm(price);
    site.sql("update Item set price = 2 where id = " + id);
    assertThat(b.hit(price)).isEqualTo(1);

    a.factory.getCache().evictQueryRegion("items");
    assertThat(b.read(price)).isEqualTo(2);
  }
}
