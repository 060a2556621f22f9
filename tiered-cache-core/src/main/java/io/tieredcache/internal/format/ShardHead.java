package io.tieredcache.internal.format;

/** The layout of a shard's hash, which holds all that decides whether a record is valid. */
public final class ShardHead {
  public static final String FIELD = "head";

  /** With a cache's key, names the field of its generation. */
  public static final String GENERATION_PREFIX = "g";

  /** With a record's or a cache's key, names the field of its lock. */
  static final String LOCK_PREFIX = "k";

  static final int VERSION = 1;

  /** The version, epoch, term, latest and oldest number, the log's size and the count of locks. */
  static final String STRUCT = ">BI6I6I6I6I4I4";

  private ShardHead() {}
}
