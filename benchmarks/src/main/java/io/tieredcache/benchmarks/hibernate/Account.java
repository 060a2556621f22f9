package io.tieredcache.benchmarks.hibernate;

import jakarta.persistence.ElementCollection;
import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import jakarta.persistence.Version;
import java.util.ArrayList;
import java.util.List;
import org.hibernate.annotations.Cache;
import org.hibernate.annotations.CacheConcurrencyStrategy;

/** Versioned and read-write, which is where Hibernate's own strategies are strongest. */
@Entity(name = "Account")
@Cache(usage = CacheConcurrencyStrategy.READ_WRITE, region = "accounts")
class Account {
  @Id int id;
  @Version int version;
  int balance;
  String holder = "Holder";
  String notes = "n".repeat(150);

  @ElementCollection
  @Cache(usage = CacheConcurrencyStrategy.READ_WRITE, region = "statements")
  List<Integer> statement = new ArrayList<>(List.of(0));
}
