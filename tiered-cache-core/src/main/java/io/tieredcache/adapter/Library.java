package io.tieredcache.adapter;

import java.net.URL;
import org.jspecify.annotations.Nullable;

/**
 * A library of which the application's build may choose an older version than ours. Too old a
 * version would otherwise fail with a linkage error, perhaps only under load.
 *
 * <p>The version is told by a class that the oldest supported release added, because a jar's
 * manifest does not survive shading. This class uses only the JDK, so it runs on any version.
 */
public enum Library {
  REDISSON(
      "org.redisson:redisson",
      "3.27",
      "org.redisson.Redisson",
      "org.redisson.api.listener.TrackingListener"),
  CAFFEINE(
      "com.github.ben-manes.caffeine:caffeine",
      "3.1",
      "com.github.benmanes.caffeine.cache.Caffeine",
      "com.github.benmanes.caffeine.cache.Interner"),
  GUAVA(
      "com.google.guava:guava",
      "31.1-jre",
      "com.google.common.hash.Hashing",
      "com.google.common.hash.Fingerprint2011"),
  MICROMETER(
      "io.micrometer:micrometer-core",
      "1.10",
      "io.micrometer.core.instrument.MeterRegistry",
      "io.micrometer.core.instrument.observation.MeterObservationHandler"),
  KAFKA_CLIENTS(
      "org.apache.kafka:kafka-clients",
      "3.3",
      "org.apache.kafka.clients.admin.Admin",
      "org.apache.kafka.clients.admin.QuorumInfo");

  private final String artifact;
  private final String oldestVersion;
  private final String classInEveryVersion;
  private final String classSinceOldestVersion;

  Library(
      String artifact,
      String oldestVersion,
      String classInEveryVersion,
      String classSinceOldestVersion) {
    this.artifact = artifact;
    this.oldestVersion = oldestVersion;
    this.classInEveryVersion = classInEveryVersion;
    this.classSinceOldestVersion = classSinceOldestVersion;
  }

  /** Checks the libraries that every manager uses. */
  public static void requireThoseOfCore() {
    GUAVA.require();
    CAFFEINE.require();
    REDISSON.require();
  }

  /** Throws {@link IllegalStateException} if the library is missing or too old. */
  public void require() {
    if (find(classSinceOldestVersion) == null) {
      URL older = find(classInEveryVersion);
      throw new IllegalStateException(
          "Tiered Cache needs %s %s or later, but the class path has %s. Set its version in the application's build."
              .formatted(
                  artifact, oldestVersion, older == null ? "none" : "an older one, at " + older));
    }
  }

  private static @Nullable URL find(String className) {
    return Library.class.getClassLoader().getResource(className.replace('.', '/') + ".class");
  }
}
