package io.tieredcache.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.File;
import java.io.InputStream;
import java.net.URL;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * A library that only the kit's own programs need. A kit that was built on this machine lists the
 * jars that its build resolved, which keeps them off the tests' class path. A published kit cannot,
 * so it takes them from there.
 */
enum ToolLibrary {
  BROKER("org.apache.kafka:kafka_2.13", "kafka/server/KafkaRaftServer.class"),
  TESTCONTAINERS(
      "org.testcontainers:testcontainers", "org/testcontainers/containers/GenericContainer.class");

  private static final @Nullable URL RESOLVED = ToolLibrary.class.getResource("tools.classpath");

  private final String artifact;
  private final String classFile;

  ToolLibrary(String artifact, String classFile) {
    this.artifact = artifact;
    this.classFile = classFile;
  }

  boolean isPresent() {
    return RESOLVED != null || ClassLoader.getSystemResource(classFile) != null;
  }

  void require() {
    if (!isPresent()) {
      throw new IllegalStateException(
          "The test kit needs " + artifact + " for this server. Add it as a test dependency.");
    }
  }

  /** Returns a class path that has the kit and the libraries that are present. */
  static String classPath() {
    URL jars = RESOLVED;
    if (jars == null) {
      return System.getProperty("java.class.path");
    }
    URL kit = ToolLibrary.class.getProtectionDomain().getCodeSource().getLocation();
    return Blocking.call(
        () -> {
          try (InputStream list = jars.openStream()) {
            String libraries = new String(list.readAllBytes(), UTF_8).strip();
            return Path.of(kit.toURI()) + File.pathSeparator + libraries;
          }
        });
  }
}
