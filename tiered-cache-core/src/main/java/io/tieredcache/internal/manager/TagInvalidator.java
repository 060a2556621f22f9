package io.tieredcache.internal.manager;

import io.tieredcache.TieredCache;
import io.tieredcache.internal.runtime.Checks;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Changes tags, as the keys of a cache that it builds on first use. That cache only sends changes,
 * so it is in no registry.
 */
final class TagInvalidator {

  private final Supplier<CacheEngine<String, ?>> opener;

  // Guarded by this.
  private @Nullable CacheEngine<String, ?> engine;

  TagInvalidator(Supplier<CacheEngine<String, ?>> opener) {

    this.opener = opener;
  }

  synchronized TieredCache<String, ?> cache() {
    if (engine == null) {
      engine = opener.get();
    }
    return engine.view;
  }

  /** An invalid tag fails the call, but only after all others have been invalidated. */
  void invalidate(Collection<String> tags) {
    List<String> valid = new ArrayList<>(tags.size());
    IllegalArgumentException refusal = null;
    for (String tag : tags) {
      try {
        Checks.tag(tag);
        valid.add(tag);
      } catch (IllegalArgumentException e) {
        refusal = e;
      }
    }

    cache().invalidateAll(valid);
    if (refusal != null) {
      throw refusal;
    }
  }

  synchronized void close() {
    if (engine != null) {
      engine.close();
    }
  }
}
