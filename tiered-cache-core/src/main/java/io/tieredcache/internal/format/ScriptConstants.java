package io.tieredcache.internal.format;

import static java.util.Map.entry;

import io.tieredcache.spi.Change.Kind;
import java.util.Map;

/** The stored formats as the Lua scripts know them: {@code $NAME} stands for the Lua text here. */
public final class ScriptConstants {
  public static final Map<String, Object> ALL =
      Map.ofEntries(
          entry("RECORD", quote(StoredRecord.HEADER_STRUCT)),
          entry("LEASE", quote(StoredRecord.LEASE_STRUCT)),
          entry("RECORD_VERSION", StoredRecord.VERSION),
          entry("RECORD_HEADER_BYTES", StoredRecord.HEADER_BYTES),
          entry("LEASED_HEADER_BYTES", StoredRecord.LEASED_HEADER_BYTES),
          entry("FRESH_UNTIL_AT", StoredRecord.FRESH_UNTIL_AT),
          entry("LEASED_UNTIL_AT", StoredRecord.LEASED_UNTIL_AT),
          entry("LAST_CHECKSUM_BYTE", StoredRecord.LEASED_HEADER_BYTES + Integer.BYTES - 1),
          entry("BODY_HEADER_BYTES", Body.HEADER_BYTES),
          entry("TAGGED_VALUE", Body.TAGGED_VALUE),
          entry("TAG_SECTION_HEADER_BYTES", TagSection.HEADER_BYTES),
          entry("HEAD", quote(ShardHead.STRUCT)),
          entry("HEAD_FIELD", quote(ShardHead.FIELD)),
          entry("HEAD_VERSION", ShardHead.VERSION),
          entry("GENERATION_PREFIX", quote(ShardHead.GENERATION_PREFIX)),
          entry("LOCK_PREFIX", quote(ShardHead.LOCK_PREFIX)),
          // The arguments that pack a log entry's field, but for its number.
          entry("ENTRY_FIELD", "'>c1I6', 'l'"),
          entry("INVALIDATED", LogFormat.markerOf(Kind.INVALIDATE)),
          entry("UNLOCKED", LogFormat.markerOf(Kind.UNLOCK)),
          entry("SUMMARY", LogFormat.SUMMARY_MARKER));

  private ScriptConstants() {}

  private static String quote(String text) {
    return "'" + text + "'";
  }
}
