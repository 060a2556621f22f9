/** Tiered Cache as Hibernate's second-level cache. */
@SuppressWarnings("requires-transitive-automatic") // Hibernate is an automatic module.
// It is open, since the codecs read its keys and entries.
open module io.tieredcache.hibernate {
  requires transitive io.tieredcache.config;
  requires transitive org.hibernate.orm.core;
  requires com.google.common;
  requires jakarta.persistence;
  requires java.naming;
  requires java.sql;
  requires org.slf4j;

  exports io.tieredcache.hibernate;

  provides org.hibernate.service.spi.ServiceContributor with
      io.tieredcache.hibernate.internal.boot.RegionFactoryRegistrar;
}
