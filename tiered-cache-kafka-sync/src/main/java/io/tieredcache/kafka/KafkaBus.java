package io.tieredcache.kafka;

import static com.google.common.base.Preconditions.checkArgument;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.google.common.base.Ascii;
import com.google.common.hash.Hashing;
import io.tieredcache.adapter.Library;
import io.tieredcache.spi.Bus;
import io.tieredcache.spi.Finding;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.CommonClientConfigs;
import org.jspecify.annotations.Nullable;

/**
 * Carries a namespace's changes between its nodes on a Kafka topic.
 *
 * <p>An instance is an immutable description that holds no connection, and may serve any number of
 * cache managers. Each namespace has a topic of its own unless {@link #topic} names one. A missing
 * topic is created if the broker permits it.
 *
 * <p>Each manager opens a channel with a producer, a consumer and an admin client, on daemon
 * threads that end when the manager closes. No call waits for a broker, so an application starts
 * while Kafka is down. Futures complete on those threads. They fail with a {@link
 * java.util.concurrent.TimeoutException} if the broker stays silent, with Kafka's own exception if
 * it refuses, and with an {@link IllegalStateException} if the channel is closed or its queue is
 * full.
 */
public final class KafkaBus implements Bus {
  private static final String TOPIC_PREFIX = "tiered-cache.";

  private final ClientSettings settings;
  private final @Nullable String topic;

  private KafkaBus(ClientSettings settings, @Nullable String topic) {
    this.settings = settings;
    this.topic = topic;
  }

  /**
   * Returns a bus on brokers that need neither TLS nor credentials.
   *
   * @param bootstrapServers {@code host:port} pairs, separated by commas
   * @throws IllegalArgumentException if that is not their form
   * @throws IllegalStateException if the application's {@code kafka-clients} is older than 3.3
   */
  public static KafkaBus create(String bootstrapServers) {
    requireNonNull(bootstrapServers, "bootstrapServers");
    return create(Map.of(CommonClientConfigs.BOOTSTRAP_SERVERS_CONFIG, bootstrapServers));
  }

  /**
   * Returns a bus whose clients have the given Kafka properties. Those that decide how events are
   * delivered, such as {@code acks}, {@code group.id} and the serializers, are ignored. {@code
   * request.timeout.ms} raises the three seconds that the bus waits for a broker's answer. Values
   * may refer to Kafka's config providers. Plug-ins are also found through the caller's context
   * class loader. This method reads key stores and asks config providers on the calling thread, but
   * contacts no broker.
   *
   * @param clientProperties {@code bootstrap.servers}, and any others
   * @throws IllegalArgumentException if a property is missing or invalid
   * @throws IllegalStateException if the application's {@code kafka-clients} is older than 3.3
   */
  public static KafkaBus create(Map<String, ?> clientProperties) {
    Library.KAFKA_CLIENTS.require();
    return new KafkaBus(new ClientSettings(clientProperties), null);
  }

  /**
   * Returns a copy that uses the given topic, which namespaces may share.
   *
   * @throws IllegalArgumentException if Kafka does not allow the name
   */
  public KafkaBus topic(String name) {
    checkArgument(
        name.matches("(?!\\.\\.?$)[\\w.-]{1,249}"),
        "topic must be 1 to 249 ASCII events, digits, '.', '_' or '-', but is \"%s\"",
        name);
    return new KafkaBus(settings, name);
  }

  @Override
  public Channel open(String namespace, Subscriber subscriber) {
    EventFormat.checkName(namespace);
    requireNonNull(subscriber, "subscriber");
    return KafkaChannel.open(settings, topicOf(namespace), namespace, subscriber);
  }

  /** Checks the topic's permissions, retention and replication. It does not create the topic. */
  @Override
  public List<Finding> check(String namespace) {
    return settings.classLoader().call(() -> TopicCheck.run(settings, topicOf(namespace)));
  }

  private String topicOf(String namespace) {
    return topic == null ? defaultTopic(namespace) : topic;
  }

  /**
   * Kafka confuses '.' with '_', and on some file systems upper with lower case. So only the
   * plainest namespaces stand for themselves, and a hash tells the others apart.
   */
  static String defaultTopic(String namespace) {
    String plain =
        Ascii.truncate(Ascii.toLowerCase(namespace), 200, "").replaceAll("[^a-z0-9]", "-");
    if (plain.equals(namespace)) {
      return TOPIC_PREFIX + plain;
    }
    String hash = Hashing.sha256().hashString(namespace, UTF_8).toString();
    return TOPIC_PREFIX + plain + "." + hash.substring(0, 32);
  }

  @Override
  public String toString() {
    return "KafkaBus[" + settings.servers() + (topic == null ? "" : ", topic " + topic) + "]";
  }
}
