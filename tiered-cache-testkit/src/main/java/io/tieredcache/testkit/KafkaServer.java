package io.tieredcache.testkit;

import io.tieredcache.testkit.internal.FixedTopicSettings;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import java.util.StringJoiner;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * A real single-node Kafka broker in a JVM of its own. The methods on topics and ACLs use the
 * {@code kafka-clients} on the caller's class path. Topics are not created on first use.
 */
public final class KafkaServer implements AutoCloseable {
  private static final String PLAIN_LOGIN =
      "org.apache.kafka.common.security.plain.PlainLoginModule required";

  /** Its classes are named in text, because only the broker's JVM can load them. */
  private static final String PLUG_INS = "io.tieredcache.testkit.internal.";

  private static @Nullable KafkaServer shared;

  private final Path directory = Processes.newDirectory("kafka");
  private final String clusterId = UUID.randomUUID().toString();
  private final int port = Ports.reserve();
  private final List<Link> links = new ArrayList<>();
  private final Map<String, String> passwords;

  private final int adminPort;
  private volatile @Nullable ChildJvm broker;

  /** The settings of a broker. */
  public static final class Builder {
    private final Map<String, String> passwords = new LinkedHashMap<>();
    private final Map<String, String> properties = new HashMap<>();

    private int links;

    private Builder() {}

    /** Adds listeners that clients reach only through {@link KafkaServer#link(int)}. */
    public Builder links(int count) {
      links = count;
      return this;
    }

    /** Adds a user, which turns on SASL_SSL and ACLs: see {@link KafkaServer#allow}. */
    public Builder user(String name, String password) {
      passwords.put(name, password);
      return this;
    }

    /** Refuses to create a topic that has one of these settings, as managed brokers do. */
    public Builder refuseTopicSettings(String... names) {
      property("create.topic.policy.class.name", PLUG_INS + "FixedTopicSettings");
      return property(FixedTopicSettings.PROPERTY, String.join(",", names));
    }

    /** Refuses idempotent writes to every {@linkplain #user user}, whatever topics it may write. */
    public Builder refuseIdempotence() {
      return property("authorizer.class.name", PLUG_INS + "SeparateIdempotencePermission");
    }

    /** Sets a broker property. */
    public Builder property(String name, String value) {
      properties.put(name, value);
      return this;
    }

    /** Starts the broker and waits until it serves clients. */
    public KafkaServer start() {
      KafkaServer server = new KafkaServer(this);
      try {
        server.configure(links, properties);
        server.spawn();
        return server;
      } catch (RuntimeException e) {
        server.close();
        throw e;
      }
    }
  }

  private KafkaServer(Builder builder) {
    passwords = Map.copyOf(builder.passwords);

    adminPort = passwords.isEmpty() ? port : Ports.reserve();
  }

  /**
   * Returns the broker that this JVM's tests share, each with its own topics. It refuses faults,
   * and ignores {@link #close()}.
   */
  public static synchronized KafkaServer shared() {
    if (shared == null) {
      // Never restarted, so it can have a session that outlasts the stalls of a busy machine.
      Builder builder = builder().property("broker.session.timeout.ms", "60000");
      shared = Docker.isAvailable() ? startInDocker(builder) : builder.start();
    }
    return shared;
  }

  /** Starts a broker of the caller's own. */
  public static KafkaServer start() {
    return start(0);
  }

  /** Starts a broker of the caller's own with this many {@linkplain #link(int) links}. */
  public static KafkaServer start(int links) {
    return builder().links(links).start();
  }

  /** Returns a builder, for security, benchmarks or other broker properties. */
  public static Builder builder() {
    return new Builder();
  }

  /** Returns the address that reaches the broker directly. */
  public String bootstrapServers() {
    return Ports.HOST + ":" + port;
  }

  /**
   * Returns a link, counted from 0. A client that bootstraps from its {@link Link#address()} sends
   * all its traffic through it.
   */
  public Link link(int index) {
    return links.get(index);
  }

  /** Returns the client properties with which a {@linkplain Builder#user user} connects. */
  public Map<String, String> clientProperties(String user) {
    String password = Objects.requireNonNull(passwords.get(user), () -> "No such user: " + user);
    return Map.of(
        "bootstrap.servers",
        bootstrapServers(),
        "security.protocol",
        "SASL_SSL",
        "sasl.mechanism",
        "PLAIN",
        "sasl.jaas.config",
        "%s username=\"%s\" password=\"%s\";".formatted(PLAIN_LOGIN, user, password),
        "ssl.truststore.type",
        "PEM",
        "ssl.truststore.location",
        Certificate.shared().pem().toString());
  }

  /** Lets a user do things to a topic: {@code READ}, {@code WRITE}, {@code CREATE} and so on. */
  public void allow(String user, String topic, String... operations) {
    for (String operation : operations) {
      admin().allow(user, topic, operation);
    }
  }

  /** Creates a topic and waits until clients can see it. */
  public void createTopic(String topic, int partitions) {
    admin().createTopic(topic, partitions);
  }

  /** Raises a topic's partitions to this total. */
  public void growTopic(String topic, int partitions) {
    admin().growTopic(topic, partitions);
  }

  /** Deletes a topic and waits until it is gone. */
  public void deleteTopic(String topic) {
    admin().deleteTopic(topic);
  }

  /** Returns a topic's number of partitions, or 0 if there is no such topic. */
  public int partitions(String topic) {
    return admin().partitions(topic);
  }

  /** Returns the process id of the broker. */
  public long pid() {
    return ownBroker().pid();
  }

  /** Ends the broker with SIGKILL. */
  public void kill() {
    ownBroker().kill();
  }

  /** Kills the broker if it runs, starts it on the same ports and files, and waits for it. */
  public void restart() {
    ownBroker().close();
    spawn();
  }

  /** Suspends the broker: connections stay open and nothing is answered. */
  public void freeze() {
    ownBroker().freeze();
  }

  /** Resumes a frozen broker. */
  public void thaw() {
    ownBroker().thaw();
  }

  /** Kills the broker, closes its links and removes its files. */
  @Override
  public void close() {
    if (this != shared) {
      links.forEach(Link::close);
      if (broker != null) {
        ownBroker().close();
      }
      Processes.delete(directory);
    }
  }

  private static KafkaServer startInDocker(Builder builder) {
    KafkaServer server = new KafkaServer(builder);
    server.configure(0, builder.properties);
    Docker.startKafka(server.port, server.configFile());
    return server;
  }

  private KafkaAdmin admin() {
    return new KafkaAdmin(Ports.HOST + ":" + adminPort);
  }

  private ChildJvm ownBroker() {
    if (this == shared) {
      throw new IllegalStateException("Other tests use the shared Kafka; break one from start()");
    }
    return Objects.requireNonNull(broker);
  }

  private Path configFile() {
    return directory.resolve("server.properties");
  }

  private void spawn() {
    ToolLibrary.BROKER.require();
    ChildJvm started =
        ChildJvm.startTool(ChildJvm.QUICK_START, "KafkaBroker", configFile().toString(), clusterId);
    broker = started;
    started.awaitReady(Blocking.PATIENCE);
  }

  private void configure(int linkCount, Map<String, String> overrides) {
    Properties config = new Properties();
    Blocking.run(
        () -> {
          try (var defaults = KafkaServer.class.getResourceAsStream("broker.properties")) {
            config.load(Objects.requireNonNull(defaults));
          }
        });
    config.setProperty("log.dirs", directory.resolve("data").toString());
    configureListeners(config, linkCount);
    if (!passwords.isEmpty()) {
      configureSecurity(config);
    }
    overrides.forEach(config::setProperty);
    Blocking.run(
        () -> {
          try (var out = Files.newOutputStream(configFile())) {
            config.store(out, null);
          }
        });
  }

  private void configureListeners(Properties config, int linkCount) {
    int controllerPort = Ports.reserve();
    config.setProperty("controller.quorum.voters", "1@" + Ports.HOST + ":" + controllerPort);
    addListener(config, "CONTROLLER", "PLAINTEXT", controllerPort, controllerPort);
    addListener(config, "ADMIN", "PLAINTEXT", adminPort, adminPort);
    String protocol = passwords.isEmpty() ? "PLAINTEXT" : "SASL_SSL";
    if (port != adminPort) {
      addListener(config, "CLIENT", protocol, port, port);
    }
    for (int i = 0; i < linkCount; i++) {
      int behindLink = Ports.reserve();
      links.add(Link.to(behindLink));
      addListener(config, "LINK" + i, protocol, behindLink, link(i).port());
    }
  }

  private static void addListener(
      Properties config, String name, String protocol, int port, int advertisedPort) {
    String prefix = name + "://" + Ports.HOST + ":";
    Map.of(
            "listeners", prefix + port,
            "advertised.listeners", prefix + advertisedPort,
            "listener.security.protocol.map", name + ":" + protocol)
        .forEach((key, item) -> config.merge(key, item, (list, next) -> list + "," + next));
  }

  private void configureSecurity(Properties config) {
    StringJoiner login = new StringJoiner(" ", PLAIN_LOGIN + " ", ";");
    passwords.forEach((user, password) -> login.add("user_%s=\"%s\"".formatted(user, password)));
    config.setProperty("listener.name.client.plain.sasl.jaas.config", login.toString());
    for (int i = 0; i < links.size(); i++) {
      config.setProperty("listener.name.link" + i + ".plain.sasl.jaas.config", login.toString());
    }
    config.setProperty("sasl.enabled.mechanisms", "PLAIN");
    config.setProperty("ssl.keystore.type", "PKCS12");
    config.setProperty("ssl.keystore.location", Certificate.shared().keyStore().toString());
    config.setProperty("ssl.keystore.password", Certificate.STORE_PASSWORD);
    config.setProperty(
        "authorizer.class.name", "org.apache.kafka.metadata.authorizer.StandardAuthorizer");
    // The plaintext listeners, which only the broker and the kit use, have no login.
    config.setProperty("super.users", "User:ANONYMOUS");
  }
}
