package io.tieredcache.hibernate;

/** Two nodes with the whole model, on Redis and Kafka, for the tests that break no server. */
final class TwoNodes {
  static final Site site = new Site().withKafka();
  static final Node a = site.node(Model.ALL);
  static final Node b = site.node(Model.ALL);

  private TwoNodes() {}
}
