package io.tieredcache.internal.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.google.common.hash.Hashing;
import com.google.common.io.Resources;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The Lua scripts, each with its includes resolved and its comments left out. */
@SuppressWarnings("ImmutableEnumChecker") // Nothing writes to the arrays.
enum Script {
  OPEN("open"),
  QUICK("quick"),
  BATCH("batch"),
  POLL("poll"),
  SWEEP("sweep"),
  CONFIRM("confirm");

  final byte[] source;
  final byte[] sha;

  @SuppressWarnings("deprecation") // Redis names scripts by their SHA-1.
  Script(String name) {
    source = read(name).replaceAll("(?m)^ *--.*$", "").getBytes(UTF_8);
    sha = Hashing.sha1().hashBytes(source).toString().getBytes(UTF_8);
  }

  private static String read(String name) {
    try {
      return Pattern.compile("--include (\\w+)")
          .matcher(
              Resources.toString(
                  requireNonNull(Script.class.getResource(name + ".lua"), name), UTF_8))
          .replaceAll(include -> Matcher.quoteReplacement(read(include.group(1))));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
