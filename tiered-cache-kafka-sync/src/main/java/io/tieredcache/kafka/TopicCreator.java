package io.tieredcache.kafka;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import com.google.common.collect.Sets;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.CreateTopicsOptions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.config.TopicConfig;
import org.apache.kafka.common.errors.InvalidConfigurationException;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.common.errors.TopicExistsException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Creates the topic with as many of our settings as the broker allows. Managed ones fix some. */
record TopicCreator(Admin admin, String topic, Duration patience) {
  private static final Logger logger = LoggerFactory.getLogger(KafkaBus.class);
  static final Map<String, String> SETTINGS =
      Map.of(
          TopicConfig.CLEANUP_POLICY_CONFIG, TopicConfig.CLEANUP_POLICY_DELETE,
          TopicConfig.RETENTION_MS_CONFIG, Long.toString(Duration.ofDays(1).toMillis()),
          TopicConfig.RETENTION_BYTES_CONFIG, Long.toString(1L << 30),
          TopicConfig.SEGMENT_BYTES_CONFIG, Long.toString(128L << 20),
          // A writer's clock must not decide what a look back finds, or what retention removes.
          TopicConfig.MESSAGE_TIMESTAMP_TYPE_CONFIG, "LogAppendTime");

  void create() throws InterruptedException, TimeoutException {
    if (refusalOf(SETTINGS, false) == null) {
      return;
    }
    Throwable refusal = null;
    // The second try is for a broker that validates a setting and then refuses it after all.
    for (Map<String, String> fewer : List.of(validSettings(), Map.<String, String>of())) {
      refusal = refusalOf(fewer, false);
      if (refusal == null) {
        logger.info(
            "Kafka topic {} has the broker's defaults for {}, because the broker refuses ours",
            topic,
            Sets.difference(SETTINGS.keySet(), fewer.keySet()));
        return;
      }
    }
    throw notCreated(refusal);
  }

  private Map<String, String> validSettings() throws InterruptedException, TimeoutException {
    Map<String, String> valid = new HashMap<>();
    for (Map.Entry<String, String> setting : SETTINGS.entrySet()) {
      if (refusalOf(Map.ofEntries(setting), true) == null) {
        valid.put(setting.getKey(), setting.getValue());
      }
    }
    return valid;
  }

  /** Asks for the topic, and returns the broker's objection to these settings, if it has one. */
  private @Nullable Throwable refusalOf(Map<String, String> settings, boolean validateOnly)
      throws InterruptedException, TimeoutException {
    // One partition is enough: every node reads them all, so more would share out no work.
    NewTopic wanted = new NewTopic(topic, Optional.of(1), Optional.empty()).configs(settings);
    try {
      admin
          .createTopics(List.of(wanted), new CreateTopicsOptions().validateOnly(validateOnly))
          .all()
          .get(patience.toNanos(), NANOSECONDS);
      return null;
    } catch (ExecutionException e) {
      Throwable cause = e.getCause();
      if (cause instanceof TopicExistsException) {
        return null;
      } else if (cause instanceof PolicyViolationException
          || cause instanceof InvalidRequestException
          // Newer clients derive the errors of a missing permission from this one.
          || (cause != null && cause.getClass() == InvalidConfigurationException.class)) {
        return cause;
      }
      throw notCreated(e);
    }
  }

  private KafkaException notCreated(@Nullable Throwable cause) {
    return new KafkaException("Topic " + topic + " is missing and could not be created", cause);
  }
}
