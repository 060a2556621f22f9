/**
 * Tiered Cache: a cache in each JVM, in front of one in Redis. Start at {@link
 * io.tieredcache.TieredCacheManager#builder}.
 *
 * <p>An application opens the packages of its keys and values to this module.
 */
// Redisson is an automatic module, and the adapters are compiled after this module.
@SuppressWarnings({"module", "requires-transitive-automatic"})
module io.tieredcache {
  requires transitive redisson;
  requires static transitive org.jspecify;
  requires static com.fasterxml.jackson.databind;
  requires static com.google.errorprone.annotations;
  requires static micrometer.commons;
  requires static micrometer.core;
  requires static micrometer.observation;
  requires com.github.benmanes.caffeine;
  requires com.google.common;
  requires dev.failsafe.core;
  requires io.netty.buffer;
  requires io.netty.common;
  requires io.netty.transport;
  requires java.sql;
  requires org.slf4j;

  // Fory, which the jar holds under another package name, needs these.
  requires java.logging;
  requires jdk.unsupported;

  // Redisson needs these, but an automatic module cannot say so.
  requires io.netty.codec;
  requires io.netty.handler;
  requires io.netty.resolver.dns;
  requires io.reactivex.rxjava3;
  requires java.naming;
  requires net.bytebuddy;
  requires org.yaml.snakeyaml;

  exports io.tieredcache;
  exports io.tieredcache.json;
  exports io.tieredcache.metrics;
  exports io.tieredcache.spi;
  exports io.tieredcache.adapter to
      io.tieredcache.config,
      io.tieredcache.hibernate,
      io.tieredcache.jcache,
      io.tieredcache.kafka,
      io.tieredcache.spring;

  uses io.tieredcache.adapter.DerivedKeyField;
}
