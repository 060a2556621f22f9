package io.tieredcache.spring;

import io.tieredcache.ManagerBuilder;

/**
 * Adjusts the manager after the {@code tieredcache.*} settings have been applied. Declare it as a
 * bean. Hibernate needs the manager to start, so the bean cannot depend on a JPA repository.
 */
@FunctionalInterface
public interface TieredCacheManagerCustomizer {

  /** Adjusts the builder, and leaves building to the caller. */
  void customize(ManagerBuilder builder);
}
