package io.tieredcache.config;

import com.google.common.base.Splitter;
import io.tieredcache.CacheBuilder;
import io.tieredcache.kafka.DebeziumSource;
import io.tieredcache.kafka.RowDecoder;
import io.tieredcache.spi.RowSource;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Reads the settings for following a database's row changes. */
final class RowSettings {
  private static final Splitter WORDS = Splitter.on(Setting.SPACE).omitEmptyStrings().limit(3);

  private RowSettings() {}

  static List<Consumer<CacheBuilder<?, ?>>> mappings(Setting follow) {
    return follow.items().stream().map(RowSettings::mapping).toList();
  }

  private static Consumer<CacheBuilder<?, ?>> mapping(Setting item) {
    List<String> words = WORDS.splitToList(item.text());
    String table = words.get(0);
    String form = words.size() == 1 ? "" : item.part(words.get(1)).word() + "/" + words.size();
    return switch (form) {
      case "key/3" -> builder -> item.checkedBy(() -> builder.followKey(table, words.get(2)));
      case "tag/3" -> builder -> item.checkedBy(() -> builder.followTag(table, words.get(2)));
      case "all/2" -> builder -> item.checkedBy(() -> builder.followTable(table));
      default ->
          throw item.mustBe("like one of: products key id, products tag product:{id}, rates all");
    };
  }

  static Optional<RowSource> source(
      Settings settings, Map<String, Setting> properties, ClassLoader loader) {
    Optional<Setting> topics = settings.find(Key.DEBEZIUM_TOPICS.text);
    if (topics.isEmpty()) {
      Stream.of(Key.DEBEZIUM_KAFKA, Key.DEBEZIUM_WHOLE_ROWS, Key.DEBEZIUM_DECODER)
          .flatMap(key -> settings.find(key.text).stream())
          .findFirst()
          .ifPresent(
              stray -> {
                throw stray.problem("is set, but tieredcache.debezium-topics is not");
              });
    }
    // An empty value lets a stronger source turn it off.
    return topics
        .filter(names -> !names.list().isEmpty())
        .map(
            names ->
                Servers.withKafkaModule(
                    names, () -> Debezium.source(settings, names, properties, loader)));
  }

  /** Keeps the optional module from being loaded until it is needed. */
  private static final class Debezium {
    static RowSource source(
        Settings settings, Setting topics, Map<String, Setting> properties, ClassLoader loader) {
      Setting servers =
          settings
              .find(Key.DEBEZIUM_KAFKA.text)
              .or(() -> settings.find(Key.KAFKA.text))
              .filter(brokers -> !brokers.list().isEmpty())
              .orElseThrow(
                  () -> topics.problem("needs tieredcache.kafka or tieredcache.debezium-kafka"));
      DebeziumSource json =
          topics.checkedBy(
              () -> DebeziumSource.create(Servers.kafkaClient(servers, properties), array(topics)));
      Optional<Setting> wholeRows = settings.find(Key.DEBEZIUM_WHOLE_ROWS.text);
      Optional<Setting> decoder = settings.find(Key.DEBEZIUM_DECODER.text);
      if (wholeRows.isPresent() && decoder.isPresent()) {
        throw wholeRows.get().problem("and " + decoder.get() + " exclude each other");
      }
      return decoder
          .map(name -> json.withDecoder(name.instance(RowDecoder.class, loader)))
          .or(() -> wholeRows.map(tables -> json.withWholeRows(array(tables))))
          .orElse(json);
    }

    private static String[] array(Setting list) {
      return list.list().toArray(String[]::new);
    }
  }
}
