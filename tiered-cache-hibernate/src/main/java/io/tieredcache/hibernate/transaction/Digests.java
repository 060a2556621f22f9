package io.tieredcache.hibernate.transaction;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hashing;

/** Shortens a text to one that is equal in every JVM. */
public final class Digests {
  private Digests() {}

  public static String of(String text) {
    return Hashing.sha256().hashString(text, UTF_8).toString();
  }
}
