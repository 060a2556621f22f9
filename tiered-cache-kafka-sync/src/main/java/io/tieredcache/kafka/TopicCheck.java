package io.tieredcache.kafka;

import static io.tieredcache.spi.Finding.failure;
import static io.tieredcache.spi.Finding.ok;
import static io.tieredcache.spi.Finding.warning;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static org.apache.kafka.common.config.TopicConfig.CLEANUP_POLICY_COMPACT;
import static org.apache.kafka.common.config.TopicConfig.CLEANUP_POLICY_CONFIG;
import static org.apache.kafka.common.config.TopicConfig.MAX_MESSAGE_BYTES_CONFIG;
import static org.apache.kafka.common.config.TopicConfig.MESSAGE_TIMESTAMP_TYPE_CONFIG;
import static org.apache.kafka.common.config.TopicConfig.MIN_IN_SYNC_REPLICAS_CONFIG;
import static org.apache.kafka.common.config.TopicConfig.RETENTION_BYTES_CONFIG;
import static org.apache.kafka.common.config.TopicConfig.RETENTION_MS_CONFIG;

import com.google.common.primitives.Longs;
import io.tieredcache.spi.Finding;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.CreateTopicsOptions;
import org.apache.kafka.clients.admin.DescribeTopicsOptions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.AuthenticationException;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.InterruptException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;

/** Checks a topic for what docs/kafka.md asks of it. It neither writes to it nor creates it. */
final class TopicCheck {
  private static final String CONNECTION = "Kafka connection";
  private static final String PERMISSIONS = "Kafka permissions";
  private static final String TOPIC = "Kafka topic";
  private static final String RETENTION = "Kafka retention";
  private static final String REPLICATION = "Kafka replication";
  private static final long UNLIMITED = -1;

  private final Admin admin;
  private final String topic;
  private final List<Finding> findings = new ArrayList<>();

  private TopicCheck(Admin admin, String topic) {
    this.admin = admin;
    this.topic = topic;
  }

  static List<Finding> run(ClientSettings settings, String topic) {
    try (Admin admin = settings.newAdmin()) {
      TopicCheck check = new TopicCheck(admin, topic);
      // The first request also connects and logs in.
      check.describe(settings.timeout().multipliedBy(3));
      return check.findings;
    } catch (AuthenticationException e) {
      String remedy = "Check the login and the TLS settings in the Kafka properties.";
      return List.of(failure(CONNECTION, "Kafka refuses this client: " + e.getMessage(), remedy));
    } catch (KafkaException | UnknownHostException e) {
      String remedy = "Check the brokers' addresses, that they run, and security.protocol.";
      return List.of(failure(CONNECTION, "Kafka cannot be used: " + e.getMessage(), remedy));
    }
  }

  private void describe(Duration patience) {
    DescribeTopicsOptions options =
        new DescribeTopicsOptions()
            .includeAuthorizedOperations(true)
            .timeoutMs((int) Math.min(Integer.MAX_VALUE, patience.toMillis()));
    TopicDescription description;
    try {
      description =
          requireNonNull(
              await(admin.describeTopics(List.of(topic), options).allTopicNames()).get(topic));
    } catch (AuthorizationException e) {
      findings.add(denied("Read and Write"));
      return;
    } catch (UnknownTopicOrPartitionException e) {
      findings.add(missing());
      return;
    }
    findings.add(ok(CONNECTION, "Kafka answers, and has the topic " + topic + "."));
    permissions(description.authorizedOperations());
    ConfigResource resource = new ConfigResource(ConfigResource.Type.TOPIC, topic);
    try {
      Config config =
          requireNonNull(await(admin.describeConfigs(List.of(resource)).all()).get(resource));
      retention(config);
      records(config);
      replication(description.partitions().get(0).replicas().size(), config);
    } catch (AuthorizationException e) {
      String remedy = "Run this as a user with DescribeConfigs on the topic. Nodes do not need it.";
      findings.add(warning(RETENTION, "The topic's settings may not be read.", remedy));
    }
  }

  private Finding missing() {
    String detail = "The topic " + topic + " does not exist";
    NewTopic wanted = new NewTopic(topic, Optional.of(1), Optional.empty());
    try {
      await(
          admin.createTopics(List.of(wanted), new CreateTopicsOptions().validateOnly(true)).all());
      String remedy = "If nodes are running, check the namespace and the topic's name.";
      return warning(TOPIC, detail + " yet. The first node will create it.", remedy);
    } catch (KafkaException e) {
      String remedy = "Create it with one partition, or allow Create on it.";
      return failure(TOPIC, detail + ", and cannot be created: " + e.getMessage(), remedy);
    }
  }

  private void permissions(Set<AclOperation> allowed) {
    List<String> lacking = new ArrayList<>();
    if (allowed == null) {
      String remedy = "Make sure that this user has Read and Write on the topic.";
      findings.add(warning(PERMISSIONS, "The broker does not tell what is allowed.", remedy));
      return;
    }
    if (!allowed.contains(AclOperation.READ)) {
      lacking.add("Read");
    }
    if (!allowed.contains(AclOperation.WRITE)) {
      lacking.add("Write");
    }
    findings.add(
        lacking.isEmpty()
            ? ok(PERMISSIONS, "The topic may be read and written.")
            : denied(String.join(" and ", lacking)));
  }

  private Finding denied(String operations) {
    return failure(
        PERMISSIONS,
        "This user lacks " + operations + " on the topic.",
        "Allow " + operations + " on the topic " + topic + ".");
  }

  private void retention(Config config) {
    int before = findings.size();
    for (String name : List.of(RETENTION_MS_CONFIG, RETENTION_BYTES_CONFIG)) {
      long wanted = Long.parseLong(requireNonNull(TopicCreator.SETTINGS.get(name)));
      long actual = number(config, name);
      if (actual != UNLIMITED && actual < wanted) {
        findings.add(
            warning(
                RETENTION,
                "With %s=%s, a Redis that returns with old data may have to start empty."
                    .formatted(name, actual),
                "Set %s=%s or more on the topic.".formatted(name, wanted)));
      }
    }
    if (findings.size() == before) {
      findings.add(ok(RETENTION, "The topic keeps at least a day and a gibibyte of changes."));
    }
  }

  private void records(Config config) {
    if (text(config, CLEANUP_POLICY_CONFIG).contains(CLEANUP_POLICY_COMPACT)) {
      String detail = "The topic is compacted, so it refuses the nodes' records.";
      findings.add(failure(TOPIC, detail, "Set cleanup.policy=delete on the topic."));
    }
    if (text(config, MESSAGE_TIMESTAMP_TYPE_CONFIG).equals("CreateTime")) {
      String detail = "A writer's clock decides when its changes are removed.";
      String remedy = "Set message.timestamp.type=LogAppendTime on the topic.";
      findings.add(warning(TOPIC, detail, remedy));
    }
    long maxBytes = number(config, MAX_MESSAGE_BYTES_CONFIG);
    if (maxBytes != UNLIMITED && maxBytes < EventFormat.MAX_RECORD_BYTES) {
      String remedy = "Set max.message.bytes=1048588 or more on the topic.";
      findings.add(warning(TOPIC, "The record of a bulk change may be too large.", remedy));
    }
  }

  private void replication(int replicas, Config config) {
    long inSync = number(config, MIN_IN_SYNC_REPLICAS_CONFIG);
    findings.add(
        replicas >= 3 && inSync != 1
            ? ok(REPLICATION, "The topic survives the loss of a broker.")
            : warning(
                REPLICATION,
                "With %s of %s replicas needed for a write, losing a broker can stop or lose changes."
                    .formatted(Math.max(1, inSync), replicas),
                "Give the topic three replicas, and min.insync.replicas=2."));
  }

  private static String text(Config config, String name) {
    ConfigEntry entry = config.get(name);
    return entry == null ? "" : requireNonNullElse(entry.value(), "");
  }

  /** A setting that the broker hides counts as unlimited. */
  private static long number(Config config, String name) {
    return requireNonNullElse(Longs.tryParse(text(config, name)), UNLIMITED);
  }

  /** The client ends each call at its timeout. */
  private static <T> T await(Future<T> call) {
    try {
      return call.get();
    } catch (ExecutionException e) {
      throw e.getCause() instanceof KafkaException cause ? cause : new KafkaException(e);
    } catch (InterruptedException e) {
      throw new InterruptException(e);
    }
  }
}
