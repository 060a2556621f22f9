/** Carries a cache's changes between nodes over Kafka. */
module io.tieredcache.kafka {
  requires transitive io.tieredcache;
  requires com.fasterxml.jackson.core;
  requires com.google.common;
  requires kafka.clients;
  requires org.slf4j;

  // Kafka's client needs these, but an automatic module cannot say so.
  requires com.github.luben.zstd_jni;
  requires java.management;
  requires java.security.jgss;
  requires java.security.sasl;

  exports io.tieredcache.kafka;
}
