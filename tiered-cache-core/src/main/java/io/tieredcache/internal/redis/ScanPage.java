package io.tieredcache.internal.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.tieredcache.internal.redis.Request.Reply;
import java.util.List;
import org.redisson.client.protocol.CommandData;

/**
 * A page of a plain {@code SCAN}. It follows a script, which finds the shard's server.
 *
 * @param cursor {@link #START} again on the last page
 */
record ScanPage(List<byte[]> keys, String cursor) {
  static final String START = "0";

  private static final int KEYS_PER_PAGE = 1_000;

  /** The prefix is percent-encoded, so it means nothing to the pattern. */
  static CommandData<?, Object> command(String prefix, String cursor) {
    return WireCommand.SCAN.with(cursor, "MATCH", prefix + "*", "COUNT", KEYS_PER_PAGE);
  }

  @SuppressWarnings("unchecked") // SCAN returns a cursor and a list of strings.
  static ScanPage of(Reply reply) {
    CommandData<?, Object> scan = requireNonNull(reply.followUp());
    if (!scan.isSuccess()) {
      throw RedisErrors.describe(scan.cause());
    }
    List<?> page = (List<?>) scan.getPromise().join();
    return new ScanPage((List<byte[]>) page.get(1), new String((byte[]) page.get(0), UTF_8));
  }

  boolean isLast() {
    return cursor.equals(START);
  }
}
