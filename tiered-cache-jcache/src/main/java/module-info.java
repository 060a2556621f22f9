/** Tiered Cache as a JCache provider. */
@SuppressWarnings("requires-transitive-automatic") // The JCache API is an automatic module.
// It is open, since JMX reflects on its beans and the codecs on its entries. It cannot provide its
// Integrator, because a module that provides a service cannot start without the service's type.
open module io.tieredcache.jcache {
  requires transitive cache.api;
  requires transitive io.tieredcache.config;
  requires static com.google.errorprone.annotations;
  requires static java.naming;
  requires static org.hibernate.orm.core;
  requires static jakarta.persistence;
  requires com.google.common;
  requires java.management;
  requires java.sql;
  requires org.slf4j;

  exports io.tieredcache.jcache;

  provides io.tieredcache.adapter.DerivedKeyField with
      io.tieredcache.jcache.internal.compat.HibernateKeyField;
  provides javax.cache.spi.CachingProvider with
      io.tieredcache.jcache.TieredCachingProvider;
}
