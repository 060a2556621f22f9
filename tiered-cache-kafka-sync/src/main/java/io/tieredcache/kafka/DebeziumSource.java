package io.tieredcache.kafka;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.tieredcache.adapter.Library;
import io.tieredcache.spi.RowSource;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.kafka.clients.CommonClientConfigs;

/**
 * The Kafka topics to which Debezium writes a database's row changes.
 *
 * <p>An instance is an immutable description that holds no connection, and may serve any number of
 * cache managers. Only the node that does the work connects. It needs permission to read the
 * topics, and joins no consumer group.
 */
public final class DebeziumSource implements RowSource {
  private final ClientSettings settings;
  private final List<String> topics;
  private final RowDecoder decoder;

  private DebeziumSource(ClientSettings settings, List<String> topics, RowDecoder decoder) {
    this.settings = settings;
    this.topics = topics;
    this.decoder = decoder;
  }

  /**
   * Returns a source on brokers that need neither TLS nor credentials.
   *
   * @param bootstrapServers {@code host:port} pairs, separated by commas
   * @param topics names in which {@code *} stands for any text, such as {@code shop.public.*}
   * @throws IllegalArgumentException if either has another form
   */
  public static DebeziumSource create(String bootstrapServers, String... topics) {
    requireNonNull(bootstrapServers, "bootstrapServers");
    return create(Map.of(CommonClientConfigs.BOOTSTRAP_SERVERS_CONFIG, bootstrapServers), topics);
  }

  /**
   * Returns a source whose clients have the given Kafka properties, which are treated as by {@link
   * KafkaBus#create(Map)}.
   *
   * @param topics names in which {@code *} stands for any text, such as {@code shop.public.*}
   * @throws IllegalArgumentException if a property or a topic is missing or invalid
   */
  public static DebeziumSource create(Map<String, ?> clientProperties, String... topics) {
    Library.KAFKA_CLIENTS.require();
    checkArgument(topics.length > 0, "Name at least one topic, such as shop.public.*");
    for (String topic : topics) {
      checkArgument(
          topic.matches("[\\w.*-]{1,249}"),
          "A topic must be 1 to 249 ASCII letters, digits, '.', '_', '-' or '*', but is \"%s\"",
          topic);
    }
    return new DebeziumSource(
        new ClientSettings(clientProperties),
        Stream.of(topics).sorted().distinct().toList(),
        new DebeziumJson(table -> false));
  }

  /**
   * Returns a copy which knows that these PostgreSQL tables have {@code REPLICA IDENTITY FULL}. Of
   * other PostgreSQL tables only the old primary key is believed, because Debezium makes up the
   * rest. This replaces any {@linkplain #withDecoder decoder}.
   *
   * @param tables names with or without qualifiers, in which {@code *} stands for any text
   */
  public DebeziumSource withWholeRows(String... tables) {
    Pattern names = Pattern.compile("(?i)(.*\\.)?(" + regexOf(List.of(tables)) + ")");
    return withDecoder(new DebeziumJson(names.asMatchPredicate()));
  }

  /** Returns a copy that reads records with the given decoder, rather than as Debezium's JSON. */
  public DebeziumSource withDecoder(RowDecoder decoder) {
    return new DebeziumSource(settings, topics, requireNonNull(decoder, "decoder"));
  }

  private static String regexOf(Collection<String> wildcards) {
    return wildcards.stream()
        .map(name -> Stream.of(name.split("\\*", -1)).map(Pattern::quote).collect(joining(".*")))
        .collect(joining("|"));
  }

  /** The brokers are left out, because nodes may spell them differently. */
  @Override
  public String id() {
    return String.join(",", topics);
  }

  @Override
  public Reader open() {
    return new RowTopicReader(
        settings, Pattern.compile(regexOf(topics)).asMatchPredicate(), decoder);
  }

  @Override
  public String toString() {
    return "DebeziumSource[" + settings.servers() + ", topics " + id() + "]";
  }
}
