package io.tieredcache.hibernate.internal.transaction;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hashing;

/** Shortens a text to one that is equal in every JVM. */
public final class Digest {
  private Digest() {}

  public static String of(String text) {
    return Hashing.sha256().hashString(text, UTF_8).toString();
  }
}
