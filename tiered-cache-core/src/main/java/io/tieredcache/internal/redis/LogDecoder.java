package io.tieredcache.internal.redis;

import io.tieredcache.internal.format.LogFormat;
import io.tieredcache.internal.format.Uint48;
import io.tieredcache.internal.l2.ShardState.Author;
import io.tieredcache.internal.l2.ShardState.LogEntry;
import io.tieredcache.internal.l2.Store;
import java.util.Arrays;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reads one shard's log entries, whether a poll, a message or a reply has brought them. */
record LogDecoder(int shard, String stateKey, long writer, Store.Observer observer) {
  private static final Logger log = LoggerFactory.getLogger(LogDecoder.class);

  /** A message starts with the entry's term and number. */
  private static final int ENTRY_AT = 2 * Uint48.BYTES;

  /** Throws {@link IllegalArgumentException} if the entry is damaged. */
  LogEntry decode(byte[] entry) {
    long id = LogFormat.writerOf(entry);
    Author author = id == writer ? Author.THIS_NODE : id == 0 ? Author.NOBODY : Author.OTHER_NODE;
    return new LogEntry(author, LogFormat.changesOf(stateKey, entry), LogFormat.isSummary(entry));
  }

  void onMessage(byte[] message) {
    if (message.length > ENTRY_AT) {
      byte[] entry = Arrays.copyOfRange(message, ENTRY_AT, message.length);
      deliver(Uint48.read(message, 0), Uint48.read(message, Uint48.BYTES), entry);
    }
  }

  /** Passes on another node's entry. If that fails, the next poll brings the entry again. */
  void deliver(long term, long number, byte[] entry) {
    try {
      if (LogFormat.writerOf(entry) != writer) {
        observer.published(shard, term, number, decode(entry));
      }
    } catch (RuntimeException e) {
      log.debug("Change {} of {} is left to the next poll", number, stateKey, e);
    }
  }
}
