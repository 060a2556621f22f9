package io.tieredcache.kafka;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Objects.requireNonNull;
import static org.apache.kafka.clients.CommonClientConfigs.BOOTSTRAP_SERVERS_CONFIG;
import static org.apache.kafka.clients.CommonClientConfigs.REQUEST_TIMEOUT_MS_CONFIG;

import java.net.InetAddress;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/** The user's client properties, checked without a network, and the clients made from them. */
final class ClientSettings {
  private static final int MIN_TIMEOUT_MILLIS = 3_000;
  private static final Pattern SERVER =
      Pattern.compile("(?:\\w+://)?([\\w.%:\\[\\]-]+):(\\d{1,5})");
  private static final AtomicInteger CLIENT_IDS = new AtomicInteger();

  /** What an application sets for its own records, and would break the bus's promises. */
  private static final Pattern IGNORED =
      Pattern.compile(
          "(group|key|value|transaction|transactional|partitioner|interceptor|fetch)\\..*");

  private static final Set<String> LEFT_AT_DEFAULT =
      Set.of("retries", "max.in.flight.requests.per.connection", "max.request.size", "batch.size");

  /**
   * As given, so that each new client asks the config providers again and finds a rotated secret.
   */
  private final Map<String, Object> properties = new HashMap<>();

  private final ClientClassLoader classLoader = new ClientClassLoader();
  private final List<String> servers;
  private final int timeoutMillis;

  ClientSettings(Map<String, ?> given) {
    given.forEach(
        (name, value) -> {
          checkArgument(value != null, "Kafka property %s is null", name);
          if (!IGNORED.matcher(name).matches() && !LEFT_AT_DEFAULT.contains(name)) {
            properties.put(name, value);
          }
        });
    Map<String, Object> parsed = classLoader.call(() -> PropertyCheck.parse(properties));
    servers =
        ((List<?>) requireNonNull(parsed.get(BOOTSTRAP_SERVERS_CONFIG)))
            .stream().map(String::valueOf).toList();
    checkArgument(!servers.isEmpty(), "Kafka property bootstrap.servers is empty");
    servers.forEach(ClientSettings::hostOf);
    timeoutMillis =
        properties.containsKey(REQUEST_TIMEOUT_MS_CONFIG)
            ? Math.max(
                MIN_TIMEOUT_MILLIS, (int) requireNonNull(parsed.get(REQUEST_TIMEOUT_MS_CONFIG)))
            : MIN_TIMEOUT_MILLIS;
  }

  String servers() {
    return String.join(",", servers);
  }

  /** Returns the context loader for every thread that creates or uses a client. */
  ClientClassLoader classLoader() {
    return classLoader;
  }

  /** How long a broker may take to answer. */
  Duration timeout() {
    return Duration.ofMillis(timeoutMillis);
  }

  Admin newAdmin() throws UnknownHostException {
    // A client that fails to start logs its whole configuration, on every attempt.
    if (servers.stream().noneMatch(ClientSettings::resolves)) {
      throw new UnknownHostException("No host in bootstrap.servers resolves: " + servers());
    }
    Map<String, Object> config = commonConfig();
    config.put("default.api.timeout.ms", timeoutMillis);
    return Admin.create(config);
  }

  Producer<byte[], byte[]> newProducer() {
    Map<String, Object> config = commonConfig();
    config.put("acks", "all");
    // Some brokers refuse idempotent writes, and a repeated event is harmless. One request at a
    // time then keeps the order through retries, and all that waits for it shares the next.
    config.put("enable.idempotence", false);
    config.put("max.in.flight.requests.per.connection", 1);
    config.put("batch.size", EventSender.SHARED_RECORD_BYTES);
    config.put("linger.ms", 0);
    config.put("buffer.memory", 32 << 20);
    config.put("max.block.ms", timeoutMillis);
    config.put("delivery.timeout.ms", timeoutMillis);
    return new KafkaProducer<>(config, new ByteArraySerializer(), new ByteArraySerializer());
  }

  Consumer<byte[], byte[]> newConsumer() {
    Map<String, Object> config = commonConfig();
    config.put("default.api.timeout.ms", timeoutMillis);
    config.put("enable.auto.commit", false);
    config.put("allow.auto.create.topics", false);
    config.put("auto.offset.reset", "none");
    // An aborted invalidation is harmless, whereas an open transaction would hold up all others.
    config.put("isolation.level", "read_uncommitted");
    return new KafkaConsumer<>(config, new ByteArrayDeserializer(), new ByteArrayDeserializer());
  }

  private Map<String, Object> commonConfig() {
    Map<String, Object> config = new HashMap<>(properties);
    config.putIfAbsent("client.id", "tiered-cache-" + CLIENT_IDS.incrementAndGet());
    config.putIfAbsent("enable.metrics.push", false);
    // Otherwise a client before version 4 tries for ever to reach brokers that have all moved.
    config.putIfAbsent("metadata.recovery.strategy", "rebootstrap");
    config.putIfAbsent("socket.connection.setup.timeout.ms", timeoutMillis);
    config.putIfAbsent("socket.connection.setup.timeout.max.ms", 2L * timeoutMillis);
    config.put(REQUEST_TIMEOUT_MS_CONFIG, timeoutMillis);
    return config;
  }

  private static String hostOf(String server) {
    Matcher parts = SERVER.matcher(server);
    // The value is not quoted: a mistaken one may hold credentials.
    checkArgument(
        parts.matches() && Integer.parseInt(parts.group(2)) <= 65_535,
        "Kafka property bootstrap.servers must be host:port pairs, separated by commas");
    return parts.group(1);
  }

  private static boolean resolves(String server) {
    try {
      return InetAddress.getAllByName(hostOf(server)).length > 0;
    } catch (UnknownHostException e) {
      return false;
    }
  }
}
