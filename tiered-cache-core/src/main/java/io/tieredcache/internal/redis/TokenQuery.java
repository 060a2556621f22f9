package io.tieredcache.internal.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.collect.Maps;
import io.tieredcache.internal.format.KeyLayout;
import io.tieredcache.internal.format.StoredRecord;
import io.tieredcache.internal.format.TagToken;
import io.tieredcache.internal.redis.transport.WireCommand;
import io.tieredcache.internal.redis.transport.WireCommand.Verb;
import io.tieredcache.internal.runtime.Clock;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Fetches the tokens of records' tags in the same round trip as the records, by {@code tokens.lua}.
 * That script cannot declare the tags' keys, which some servers refuse. Its failure is therefore
 * not the request's: the reader then asks for the tokens itself.
 */
final class TokenQuery {
  private static final long PAUSE_AFTER_REFUSAL_MILLIS = 60_000;

  private final Clock clock;
  private volatile boolean isLoaded;
  private volatile long pausedUntil = Long.MIN_VALUE;

  TokenQuery(Clock clock) {
    this.clock = clock;
  }

  boolean isAllowed() {
    return clock.now() >= pausedUntil;
  }

  WireCommand command(List<byte[]> records, CacheState tags) {
    boolean withSource = !isLoaded;
    List<byte[]> words = new ArrayList<>(3 + records.size());
    words.add(withSource ? Script.TOKENS.source : Script.TOKENS.sha);
    words.add(Request.text(records.size()));
    words.addAll(records);
    words.add(KeyLayout.recordKey(tags.key, ""));
    return (withSource ? Verb.EVAL : Verb.EVALSHA).with(words.toArray());
  }

  /** Returns the tokens by tag, with {@link TagToken#NONE} for a tag that has none. */
  Map<String, Long> tokensOf(@Nullable WireCommand answered, long generation, long now) {
    if (answered == null) {
      return Map.of();
    }
    if (!(answered.result() instanceof List<?> parts)) {
      // The server may only have forgotten the script, so it is first sent once more in full.
      if (!isLoaded) {
        pausedUntil = clock.now() + PAUSE_AFTER_REFUSAL_MILLIS;
      }
      isLoaded = false;
      return Map.of();
    }
    isLoaded = true;
    int count = parts.size() / 2;
    Map<String, Long> tokens = Maps.newHashMapWithExpectedSize(count);
    for (int i = 0; i < count; i++) {
      StoredRecord record = StoredRecord.peeked((byte[]) parts.get(count + i), generation, now);
      tokens.put(new String((byte[]) parts.get(i), UTF_8), TagToken.of(record));
    }
    return tokens;
  }
}
