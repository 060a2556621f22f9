package io.tieredcache.internal.l1;

import com.google.common.collect.Lists;
import io.tieredcache.internal.l1.TagWatches.Watch;
import java.util.Arrays;
import java.util.List;

/** The tags of an entry, and whether this node has applied a change to any of them since. */
public final class EntryTags {
  /** The heap of a tag whose watch no other entry shares, besides its text. */
  private static final int TAG_BYTES = 128;

  private static final int OWN_BYTES = 48;

  private final Watch[] watches;
  private final Watch ofAllTags;
  private final int given;
  private volatile boolean ended;

  EntryTags(TagWatches source, List<String> names, int given) {
    this.watches = new Watch[names.size()];
    Arrays.setAll(watches, index -> source.of(names.get(index)));
    this.ofAllTags = source.ofAllTags();
    this.given = given;
  }

  /** Returns whether none of the tags has changed. It is part of every hit. */
  public boolean isCurrent() {
    for (Watch watch : watches) {
      if (watch.ended) {
        return false;
      }
    }
    return !ended && !ofAllTags.ended;
  }

  /** Ends the entry, although this node has applied no change since it began to watch. */
  public void end() {
    ended = true;
  }

  public List<String> names() {
    return Lists.transform(Arrays.asList(watches), watch -> watch.tag);
  }

  /** Returns the tags that a call gave, which the cache's own function would not find again. */
  public List<String> given() {
    return names().subList(0, given);
  }

  /** Estimates the heap that they take. */
  public int bytes() {
    int bytes = OWN_BYTES;
    for (Watch watch : watches) {
      bytes += TAG_BYTES + watch.tag.length();
    }
    return bytes;
  }
}
