package io.tieredcache.adapter;

import io.tieredcache.Loader;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A cache's loader that gives each result its tags, where the builder's function cannot know them.
 *
 * @param <K> the type of keys
 * @param <V> the type of values
 */
public interface TaggingLoader<K, V> extends Loader<K, V> {

  /** Called after a load that has returned. If it throws, the result is not cached. */
  Set<String> tagsOfLoaded(K key, @Nullable V value);
}
