package io.tieredcache.internal.tag;

import io.tieredcache.internal.format.TagSection;
import io.tieredcache.internal.l1.EntryTags;
import java.util.function.BooleanSupplier;

/**
 * The tags of a value that is about to be stored.
 *
 * @param isFenced whether the value must not be stored if a tag has changed. Ask it once the tokens
 *     are there.
 */
public record Tagging(EntryTags tags, BooleanSupplier isFenced) {

  /** Returns the part of the record that lists them, without their tokens. */
  public byte[] section() {
    return TagSection.format(tags.names(), tags.given().size());
  }
}
