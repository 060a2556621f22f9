package io.tieredcache.internal.read;

/** What a read does if it finds no fresh value. */
enum ReadMode {
  /** It never loads or waits. */
  PEEK,
  /** It answers from a backup if it may. Otherwise it loads, or waits for whoever does. */
  LOAD,
  /** Like {@link #LOAD}, but a backup will not do. */
  RELOAD,
  /** It loads in the background, unless another node does or the nodes are backing off. */
  REFRESH;

  /** Returns whether this is an ordinary read, to which the guards and the backup apply. */
  boolean isOrdinary() {
    return this == PEEK || this == LOAD;
  }
}
