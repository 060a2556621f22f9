/** Reads a cache's settings from files, properties and the environment. */
module io.tieredcache.config {
  requires transitive io.tieredcache;
  requires static com.google.errorprone.annotations;
  requires static io.tieredcache.kafka;
  requires com.google.common;
  requires org.slf4j;
  requires org.yaml.snakeyaml;
  requires typesafe.config;

  exports io.tieredcache.config;
}
