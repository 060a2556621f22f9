package io.tieredcache.benchmarks.database;

import io.tieredcache.testkit.ChildJvm;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Kafka Connect in a JVM of its own, with Debezium's connector set up as its manual says. */
final class Debezium {
  static final String TOPICS = "shop.public.*";

  private static final String WORKER =
      """
      bootstrap.servers=%s
      listeners=http://127.0.0.1:%d
      offset.storage.file.filename=%s
      plugin.discovery=service_load
      key.converter=org.apache.kafka.connect.json.JsonConverter
      value.converter=org.apache.kafka.connect.json.JsonConverter
      key.converter.schemas.enable=%s
      value.converter.schemas.enable=%<s
      producer.batch.size=262144
      """;

  /** By default Debezium skips truncations, and waits up to half a second for more changes. */
  private static final String CONNECTOR =
      """
      name=shop
      connector.class=io.debezium.connector.postgresql.PostgresConnector
      plugin.name=pgoutput
      database.hostname=127.0.0.1
      database.port=%d
      database.user=%s
      database.password=%s
      database.dbname=postgres
      topic.prefix=shop
      topic.creation.default.partitions=2
      topic.creation.default.replication.factor=1
      skipped.operations=none
      poll.interval.ms=10
      """;

  private Debezium() {}

  static ChildJvm start(Postgres database, String brokers, boolean withSchemas, Path directory)
      throws IOException, ClassNotFoundException {
    Path worker = directory.resolve("worker.properties");
    Path connector = directory.resolve("connector.properties");
    Path offsets = directory.resolve("offsets");
    Files.writeString(worker, WORKER.formatted(brokers, Postgres.freePort(), offsets, withSchemas));
    Files.writeString(
        connector, CONNECTOR.formatted(database.port, Postgres.USER, database.password));
    // Only this run has Connect on its class path.
    return ChildJvm.start(
        List.of("-XX:+UseSerialGC", "-Xms1g", "-Xmx1g"),
        Class.forName("org.apache.kafka.connect.cli.ConnectStandalone"),
        worker.toString(),
        connector.toString());
  }
}
