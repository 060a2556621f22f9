package io.tieredcache.testkit;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.function.Function;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.acl.AccessControlEntry;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourceType;

/** Changes topics and ACLs through the caller's {@code kafka-clients}, and awaits the effect. */
final class KafkaAdmin {
  private final String address;

  KafkaAdmin(String address) {
    this.address = address;
  }

  void createTopic(String topic, int partitions) {
    call(admin -> admin.createTopics(List.of(new NewTopic(topic, partitions, (short) 1))).all());
    awaitPartitions(topic, partitions);
  }

  void growTopic(String topic, int partitions) {
    call(
        admin -> admin.createPartitions(Map.of(topic, NewPartitions.increaseTo(partitions))).all());
    awaitPartitions(topic, partitions);
  }

  void deleteTopic(String topic) {
    call(admin -> admin.deleteTopics(List.of(topic)).all());
    awaitPartitions(topic, 0);
  }

  int partitions(String topic) {
    try {
      return call(admin -> admin.describeTopics(List.of(topic)).topicNameValues().get(topic))
          .partitions()
          .size();
    } catch (IllegalStateException e) {
      if (e.getCause() instanceof ExecutionException failure
          && failure.getCause() instanceof UnknownTopicOrPartitionException) {
        return 0;
      }
      throw e;
    }
  }

  void allow(String user, String topic, String operation) {
    AclBinding acl =
        new AclBinding(
            new ResourcePattern(ResourceType.TOPIC, topic, PatternType.LITERAL),
            new AccessControlEntry(
                "User:" + user, "*", AclOperation.valueOf(operation), AclPermissionType.ALLOW));
    call(admin -> admin.createAcls(List.of(acl)).all());
    Blocking.until(
        acl.toString(),
        () -> !call(admin -> admin.describeAcls(acl.toFilter()).values()).isEmpty());
  }

  private void awaitPartitions(String topic, int count) {
    Blocking.until(topic + " to have " + count + " partitions", () -> partitions(topic) == count);
  }

  private <T> T call(Function<Admin, KafkaFuture<T>> request) {
    Admin admin = Admin.create(Map.<String, Object>of("bootstrap.servers", address));
    try {
      return Blocking.call(request.apply(admin)::get);
    } finally {
      admin.close(Duration.ZERO);
    }
  }
}
