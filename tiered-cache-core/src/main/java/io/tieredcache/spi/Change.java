package io.tieredcache.spi;

import org.jspecify.annotations.Nullable;

/**
 * What happened to one key, or to a whole cache. It never carries a value. The constructors check
 * nothing; a bus may refuse a change that exceeds the limits below.
 *
 * @param kind what happened
 * @param cache the cache's name
 * @param key the key's canonical text, or null for the whole cache
 * @param owner who takes or gives up a lock; 0 for the other kinds
 * @param holdMillis how long a lock lasts unless it is given up; 0 for the other kinds
 */
public record Change(Kind kind, String cache, @Nullable String key, long owner, long holdMillis) {

  /** The longest canonical text of a key, in UTF-8 bytes. */
  public static final int MAX_KEY_BYTES = 4096;

  /** The reserved cache whose keys are the tags. Invalidating such a key invalidates the tag. */
  public static final String TAG_CACHE = "#tags";

  /** The longest name of a cache, a namespace or a tag, in UTF-8 bytes. */
  public static final int MAX_NAME_BYTES = 512;

  /** Creates a change that involves no lock. */
  public Change(Kind kind, String cache, @Nullable String key) {
    this(kind, cache, key, 0, 0);
  }

  /**
   * The kinds of change. Later versions may add some, and they go last because the change log
   * stores the ordinal. A {@link Bus} that reads a kind which it does not know must deliver an
   * {@link #INVALIDATE} of the whole cache instead, since it cannot tell which keys are affected.
   */
  public enum Kind {
    /** Removed, with its backup. Without a key: the cache was cleared. */
    INVALIDATE,
    /** Written, whether or not there was a value. */
    PUT,
    /** Written where there was no value. */
    CREATE,
    /** Written over a value. */
    UPDATE,
    /** Its deadline was brought forward; the value remains as a backup. */
    EXPIRE,
    /** Removed, and nothing may be loaded into it until the owner unlocks it. */
    LOCK,
    /** Removed, and the owner's lock given up. */
    UNLOCK
  }
}
