package io.tieredcache.internal.inspect;

import io.tieredcache.internal.format.StoredRecord;
import io.tieredcache.internal.format.TagSection;
import io.tieredcache.internal.format.TagToken;
import io.tieredcache.internal.l2.L2Reader;
import io.tieredcache.internal.l2.L2Reader.Found;
import io.tieredcache.spi.Change;
import java.util.List;

/**
 * The tags of a record, and what L2 holds for them now.
 *
 * @param haveEnded whether one has lost the token under which the record was stored
 * @param lockedUntil the end of the last lock on one of them, or 0
 */
record RecordTags(List<String> names, boolean haveEnded, long lockedUntil) {

  static RecordTags of(Found found, L2Reader reader) {
    StoredRecord record = found.record();
    TagSection section = record == null ? null : TagSection.of(record);
    if (section == null) {
      return new RecordTags(List.of(), false, 0);
    }
    boolean haveEnded = false;
    long lockedUntil = 0;
    for (int i = 0; i < section.names().size(); i++) {
      Found tag = reader.find(Change.TAG_CACHE, section.names().get(i));
      haveEnded |= tag.isCleared() || TagToken.of(tag.record()) != section.token(i);
      lockedUntil = Math.max(lockedUntil, tag.lockedUntil());
    }
    return new RecordTags(List.copyOf(section.names()), haveEnded, lockedUntil);
  }
}
