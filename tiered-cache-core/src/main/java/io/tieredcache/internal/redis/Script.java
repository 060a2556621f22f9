package io.tieredcache.internal.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hashing;
import com.google.common.io.Resources;
import java.io.IOException;
import java.io.UncheckedIOException;

/** The Lua scripts, each with the shard's prelude included and its comments left out. */
enum Script {
  BATCH("batch.lua"),
  POLL("poll.lua"),
  SWEEP("sweep.lua"),
  SCAN("scan.lua");

  final String source;
  final String sha;

  @SuppressWarnings("deprecation") // Redis names scripts by their SHA-1.
  Script(String file) {
    source =
        read(file).replace("--include shard", read("shard.lua")).replaceAll("(?m)^ *--.*$", "");
    sha = Hashing.sha1().hashString(source, UTF_8).toString();
  }

  private static String read(String file) {
    try {
      return Resources.toString(Resources.getResource(Script.class, file), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
