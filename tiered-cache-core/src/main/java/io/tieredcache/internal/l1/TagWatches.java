package io.tieredcache.internal.l1;

import com.google.common.collect.MapMaker;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Ends all L1 entries that bear a tag, in constant time. They share one watch, which a change of
 * the tag ends and which each read of an entry looks at. Only entries keep a watch alive, so a tag
 * takes no memory once they are gone.
 */
final class TagWatches {
  /** The time from some moment until a tag's next change. */
  static final class Watch {
    final String tag;
    volatile boolean ended;

    Watch(String tag) {
      this.tag = tag;
    }
  }

  private final Map<String, Watch> byTag = new MapMaker().weakValues().makeMap();
  private volatile Watch ofAllTags = new Watch("");

  Watch of(String tag) {
    return byTag.computeIfAbsent(tag, Watch::new);
  }

  Watch ofAllTags() {
    return ofAllTags;
  }

  /** Ends the watch of one tag, or with null that of all tags. */
  void end(@Nullable String tag) {
    if (tag == null) {
      endAll();
      return;
    }
    Watch watch = byTag.get(tag);
    if (watch != null) {
      // It ends first, since a second change that no longer finds it would return too early.
      watch.ended = true;
      byTag.remove(tag, watch);
    }
  }

  private synchronized void endAll() {
    ofAllTags.ended = true;
    ofAllTags = new Watch("");
  }
}
