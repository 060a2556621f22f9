package io.tieredcache.spring.internal.transaction;

import io.tieredcache.adapter.CacheAccess;
import io.tieredcache.spi.Change;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ObjectUtils;

/**
 * The keys of the cache in which {@code @EvictTags} evicts. One of Spring's keys names any number
 * of tags, and its eviction reaches them all as it would a key's spellings.
 */
public final class TagConverter extends KeyConverter {
  /** The bean that {@code @EvictTags} names as its cache resolver. */
  public static final String RESOLVER = "tieredCacheTags";

  TagConverter(CacheAccess<Object, Object> tagCache) {
    super(Change.TAG_CACHE, String.class, tagCache);
  }

  /** Returns the tags that an expression has yielded: its elements' texts, without the nulls. */
  public static Set<String> tagsIn(@Nullable Object yielded) {
    Set<String> tags = new LinkedHashSet<>();
    addTags(yielded, tags);
    return tags;
  }

  private static void addTags(@Nullable Object yielded, Set<String> tags) {
    if (yielded instanceof Iterable<?> elements) {
      elements.forEach(element -> addTags(element, tags));
    } else if (ObjectUtils.isArray(yielded)) {
      for (Object element : ObjectUtils.toObjectArray(yielded)) {
        addTags(element, tags);
      }
    } else if (yielded != null) {
      tags.add(yielded.toString());
    }
  }

  @Override
  public Object copyOf(Object key) {
    return tagsIn(key);
  }

  @Override
  public List<Object> spellingsOf(Object key) {
    return List.copyOf(tagsIn(key));
  }
}
