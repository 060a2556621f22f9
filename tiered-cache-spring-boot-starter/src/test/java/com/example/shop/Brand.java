package com.example.shop;

import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import org.hibernate.annotations.Cache;
import org.hibernate.annotations.CacheConcurrencyStrategy;

@Entity
@Cache(region = "brands", usage = CacheConcurrencyStrategy.READ_WRITE)
public class Brand {
  @Id private long id;
  private String name;

  protected Brand() {}

  public Brand(long id, String name) {
    this.id = id;
    this.name = name;
  }

  public String getName() {
    return name;
  }
}
