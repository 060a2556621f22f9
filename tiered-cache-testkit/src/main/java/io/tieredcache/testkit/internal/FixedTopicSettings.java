package io.tieredcache.testkit.internal;

import java.util.List;
import java.util.Map;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.server.policy.CreateTopicPolicy;

/** Refuses to create a topic that has one of certain settings, as managed brokers do. */
public final class FixedTopicSettings implements CreateTopicPolicy {
  /** The broker property that lists the settings, separated by commas. */
  public static final String PROPERTY = "testkit.fixed.topic.settings";

  private List<String> fixed = List.of();

  @Override
  public void configure(Map<String, ?> properties) {
    fixed = List.of(String.valueOf(properties.get(PROPERTY)).split(",", -1));
  }

  @Override
  public void validate(RequestMetadata request) {
    if (!request.topic().startsWith("__")
        && fixed.stream().anyMatch(request.configs()::containsKey)) {
      throw new PolicyViolationException("A setting of the topic cannot be changed");
    }
  }

  @Override
  public void close() {}
}
