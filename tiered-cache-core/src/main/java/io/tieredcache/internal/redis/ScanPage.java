package io.tieredcache.internal.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.tieredcache.internal.redis.Request.Response;
import io.tieredcache.internal.redis.transport.RedisErrors;
import io.tieredcache.internal.redis.transport.WireCommand;
import io.tieredcache.internal.redis.transport.WireCommand.Verb;
import java.util.List;

/**
 * A page of a plain {@code SCAN}. It follows a script, which finds the shard's server.
 *
 * @param cursor {@link #START} again on the last page
 */
record ScanPage(List<byte[]> keys, String cursor) {
  static final String START = "0";

  static final int KEYS_PER_PAGE = 1_000;

  /** The prefix is percent-encoded, so it means nothing to the pattern. */
  static WireCommand command(String prefix, String cursor) {
    return Verb.SCAN.with(cursor, "MATCH", prefix + "*", "COUNT", KEYS_PER_PAGE);
  }

  static ScanPage of(Response reply) {
    return of(requireNonNull(reply.followUp()));
  }

  @SuppressWarnings("unchecked") // SCAN returns a cursor and a list of strings.
  static ScanPage of(WireCommand scan) {
    if (!(scan.result() instanceof List<?> page)) {
      throw RedisErrors.describe(requireNonNull(scan.error()));
    }
    return new ScanPage((List<byte[]>) page.get(1), new String((byte[]) page.get(0), UTF_8));
  }

  boolean isLast() {
    return cursor.equals(START);
  }
}
