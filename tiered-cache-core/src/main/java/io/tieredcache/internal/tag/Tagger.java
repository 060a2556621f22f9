package io.tieredcache.internal.tag;

import static java.util.Objects.requireNonNull;

import io.tieredcache.adapter.Fence;
import io.tieredcache.internal.l1.EntryTags;
import io.tieredcache.internal.l2.L2;
import io.tieredcache.internal.l2.Reply;
import io.tieredcache.internal.runtime.Checks;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Finds the tags of one cache's values, and ties its L1 entries to them. */
public final class Tagger<K, V> {
  private final String cache;
  private final @Nullable BiFunction<? super K, ? super V, ? extends Collection<String>> function;

  /** Adds to an entry's tags, given those and its key. Few get any, but a "not found" can too. */
  private final BiFunction<K, Collection<String>, List<String>> implied;

  private final TagUsage usage;

  public Tagger(
      String cache,
      @Nullable BiFunction<? super K, ? super V, ? extends Collection<String>> function,
      BiFunction<K, Collection<String>, List<String>> implied,
      TagUsage usage) {
    this.cache = cache;
    this.function = function;
    this.implied = implied;
    this.usage = usage;
  }

  /** Call it once the cache's name is its own. */
  public void open() {
    if (function != null) {
      usage.add(cache, true);
    }
  }

  /** Call it while the cache's name is still its own. */
  public void close() {
    usage.remove(cache);
  }

  /** Announces a call that gives tags, so that the fences which follow are real ones. */
  public void expectTags() {
    usage.add(cache, false);
  }

  public boolean hasMetTags() {
    return usage.isUsedBy(cache);
  }

  /** Call it before the cache sends changes, so that no earlier put overtakes one of a tag. */
  public void beforeChanges() {
    if (cache.equals(L2.TAG_CACHE)) {
      usage.countOwnInvalidation();
    }
  }

  /** Returns a fence to take before a value is loaded. It is none while no cache uses tags. */
  public Fence fence() {
    return usage.fence();
  }

  /**
   * Returns the tags of a value, or of null for "not found". The result is null if it needs none.
   *
   * @param given the tags that the call adds
   * @param fence when the value was read, or null for a put, which no earlier change refuses
   * @throws IllegalArgumentException if a tag is invalid, or there are too many
   */
  public @Nullable Tagging tag(
      K key, @Nullable V value, Collection<String> given, @Nullable Fence fence) {
    if (given.isEmpty()
        && (function == null || value == null)
        && implied.apply(key, given).isEmpty()) {
      return null;
    }
    expectTags();
    Set<String> names = new LinkedHashSet<>(given);
    int givenCount = names.size();
    if (function != null && value != null) {
      names.addAll(tagsFrom(() -> function.apply(key, value)));
    }
    Checks.tags(names);
    if (names.addAll(implied.apply(key, names))) {
      Checks.tags(names); // They may be too many now.
    }
    long invalidations = usage.ownInvalidations();
    EntryTags tags =
        usage.recentChanges.watchTags(
            List.copyOf(names), givenCount, fence != null ? fence : usage.recentChanges.fence());
    // A put is fenced only if this node's later call may have overtaken it. Otherwise it would be
    // lost to an invalidation that came before it, and that the node hears of late.
    return new Tagging(tags, () -> fence != null || usage.ownInvalidations() != invalidations);
  }

  /**
   * A refusal's message is logged, so it must not repeat the function's, which may quote the value.
   */
  private static Collection<String> tagsFrom(Supplier<? extends Collection<String>> function) {
    try {
      return requireNonNull(function.get());
    } catch (RuntimeException e) {
      throw new IllegalArgumentException(
          "The tags function threw or returned null: " + e.getClass().getName(), e);
    }
  }

  /** Returns the tags for the entry of a record that has been read. */
  public EntryTags watch(Reply.CheckedTags checked) {
    return usage.recentChanges.watchTags(
        checked.section().names(), checked.section().given(), checked.since());
  }
}
