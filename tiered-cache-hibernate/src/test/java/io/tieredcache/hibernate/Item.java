package io.tieredcache.hibernate;

import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import java.util.function.Consumer;
import java.util.function.Function;
import org.hibernate.Session;
import org.hibernate.annotations.Cache;
import org.hibernate.annotations.CacheConcurrencyStrategy;

/** Has no version, so nothing but the cache's own protocol orders its writes. */
@Entity
@Cache(usage = CacheConcurrencyStrategy.READ_WRITE, region = "items")
class Item {
  @Id long id;
  int price;

  static long create(Node node, int price) {
    Item item = new Item();
    item.id = Site.nextId();
    item.price = price;
    node.persist(item);
    return item.id;
  }

  static Function<Session, Integer> price(long id) {
    return session -> session.find(Item.class, id).price;
  }

  static Function<Session, Integer> queriedPrice(long id) {
    return session ->
        session
            .createSelectionQuery("select price from Item where id = :id", Integer.class)
            .setParameter("id", id)
            .setCacheable(true)
            .getSingleResult();
  }

  static Consumer<Session> setPrice(long id, int price) {
    return session -> session.find(Item.class, id).price = price;
  }
}
