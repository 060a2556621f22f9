package io.tieredcache.internal.value;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import com.google.common.reflect.TypeToken;
import io.tieredcache.internal.types.Reflection;
import io.tieredcache.internal.value.ValueClass.Part;
import java.net.URL;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.SortedMap;
import java.util.SortedSet;
import org.jspecify.annotations.Nullable;

/**
 * Compares a value with the copy that was read back from its bytes, object by object.
 *
 * <p>{@code equals} cannot do that: many classes have none, and an entity's sees only the id. It is
 * believed only of a class that serializes itself, whose fields may hold caches that a copy lacks.
 * Transient fields may be lost, as their author asked, unless {@code equals} depends on them.
 */
public final class CopyComparison {
  /** Two objects, which are told from others by identity. */
  private record Pair(Object original, Object copy) {
    @Override
    public boolean equals(Object other) {
      return other instanceof Pair pair && original == pair.original && copy == pair.copy;
    }

    @Override
    public int hashCode() {
      return 31 * System.identityHashCode(original) + System.identityHashCode(copy);
    }
  }

  /** An entry of a map, or an element of another container without a value. */
  private record Item(@Nullable Object key, @Nullable Object value) {}

  /** The pairs that are alike or still being compared, so that a cycle ends. */
  private final Set<Pair> assumed = new HashSet<>();

  private final List<Pair> assumedInOrder = new ArrayList<>();
  private @Nullable Class<?> altered;

  /** Whether a linked set or map must keep its order. */
  private final boolean linksCount;

  private CopyComparison(boolean linksCount) {
    this.linksCount = linksCount;
  }

  /**
   * Returns whether two decoded values are alike. A codec may read any set or map as a linked one,
   * so their order does not count. This spoils the second value.
   */
  public static boolean haveSameContent(Object one, Object other) {
    return new CopyComparison(false).alike(one, other);
  }

  /** Returns the class of an object that the copy has altered, or null. This spoils the copy. */
  public static @Nullable Class<?> findAltered(Object value, Object copy) {
    CopyComparison comparison = new CopyComparison(true);
    return comparison.alike(value, copy)
        ? null
        : Objects.requireNonNullElse(comparison.altered, value.getClass());
  }

  private boolean alike(@Nullable Object original, @Nullable Object copy) {
    if (original == copy || original == null || copy == null) {
      return original == copy;
    }
    ValueClass type = ValueClass.of(original.getClass());
    if (type.lazy != null) {
      Object loaded = type.lazy.loaded(original);
      if (loaded != original) {
        return loaded == null
            ? ValueClass.of(copy.getClass()).lazy == type.lazy
            : alike(loaded, copy);
      }
    }
    if (type.leaf) {
      return type.type == copy.getClass() && leavesAlike(type, original, copy);
    }
    Pair pair = new Pair(original, copy);
    if (!assumed.add(pair)) {
      return true;
    }
    int mark = assumedInOrder.size();
    assumedInOrder.add(pair);
    if (type.type == copy.getClass()
        ? instancesAlike(type, original, copy)
        : replacementAlike(type, original, copy)) {
      return true;
    }
    forgetSince(mark);
    altered = altered == null ? type.type : altered;
    return false;
  }

  private void forgetSince(int mark) {
    while (assumedInOrder.size() > mark) {
      assumed.remove(assumedInOrder.remove(assumedInOrder.size() - 1));
    }
  }

  /** A class of the JDK without an {@code equals} is trusted. That of a URL would ask DNS. */
  private static boolean leavesAlike(ValueClass type, Object original, Object copy) {
    return type.type.isArray()
        ? Objects.deepEquals(original, copy)
        : !type.hasOwnEquals || original instanceof URL || original.equals(copy);
  }

  private boolean instancesAlike(ValueClass type, Object original, Object copy) {
    Object contents = type.contentsOf(original);
    if (contents != null && !contentsAlike(contents, type.contentsOf(copy))) {
      return false;
    } else if (Reflection.isJdk(type.type)) {
      return contents != null || leavesAlike(type, original, copy);
    }
    boolean writesAllItself =
        type.hooks.writeReplace() != null
            || (type.hooks.exist() && !type.hasUnserializableSuperclass());
    if (writesAllItself && type.hasOwnEquals && areEqual(original, copy)) {
      return true;
    }
    for (Part part : type.stored) {
      if (!alike(part.get(original), part.get(copy))) {
        return false;
      }
    }
    return !lacksWhatEqualsSees(type, original, copy);
  }

  /** Tries whether the copy becomes equal once it is given the transient fields that it lost. */
  private static boolean lacksWhatEqualsSees(ValueClass type, Object original, Object copy) {
    if (type.transients.length == 0 || !type.hasOwnEquals || areEqual(original, copy)) {
      return false;
    }
    for (Part part : type.transients) {
      if (!type.hooks.exist() || Reflection.isDefault(part.get(copy), part.field)) {
        part.setter.accept(copy, part.get(original));
      }
    }
    return areEqual(original, copy);
  }

  /**
   * The copy is of another class: a view has become a collection, or a lazy value a computed one.
   */
  private boolean replacementAlike(ValueClass type, Object original, Object copy) {
    if (Reflection.isGenerated(type.type)) {
      return Reflection.isGenerated(copy.getClass());
    }
    boolean replaceable = Reflection.isJdk(type.type) || type.hooks.replaces();
    if (original instanceof Collection || original instanceof Map) {
      return (replaceable || type.lazy != null)
          && kindOf(original) == kindOf(copy)
          && contentsAlike(original, copy);
    } else if (!replaceable) {
      return false;
    } else if (type.hasOwnEquals) {
      return areEqual(original, copy);
    }
    return TypeToken.of(type.type).getTypes().rawTypes().stream()
        .anyMatch(base -> !Reflection.isJdk(base) && base.isInstance(copy));
  }

  private static @Nullable Object comparatorOf(Object container) {
    return container instanceof SortedSet<?> set
        ? set.comparator()
        : container instanceof SortedMap<?, ?> map ? map.comparator() : null;
  }

  private static @Nullable Class<?> kindOf(Object container) {
    return List.of(List.class, Set.class, Collection.class, Map.class).stream()
        .filter(kind -> kind.isInstance(container))
        .findFirst()
        .orElse(null);
  }

  private boolean contentsAlike(Object original, @Nullable Object copy) {
    List<Item> originals = itemsOf(original);
    List<Item> copies = itemsOf(Objects.requireNonNull(copy));
    if (originals.size() != copies.size()
        || !alike(comparatorOf(original), comparatorOf(copy))
        || (!findsItsKeys(copy) && findsItsKeys(original))) {
      return false;
    } else if (!hasOrder(original)) {
      return alikeInAnyOrder(originals, copies);
    }
    for (int i = 0; i < originals.size(); i++) {
      if (!itemsAlike(originals.get(i), copies.get(i))) {
        return false;
      }
    }
    return true;
  }

  /** In a cycle, a key may be added before the fields that make up its hash code have been read. */
  private static boolean findsItsKeys(Object container) {
    Object keys = container instanceof Map<?, ?> map ? map.keySet() : container;
    return !(keys instanceof Set<?> set) || set.stream().allMatch(set::contains);
  }

  private boolean hasOrder(Object container) {
    return container instanceof List
        || container instanceof Deque
        || (linksCount
            && (container instanceof LinkedHashSet || container instanceof LinkedHashMap))
        || container instanceof SortedSet
        || container instanceof SortedMap;
  }

  /** Finds each item's partner by {@code equals} where it can, so that large sets stay cheap. */
  private boolean alikeInAnyOrder(List<Item> originals, List<Item> copies) {
    Map<@Nullable Object, Item> byKey = new HashMap<>();
    List<Item> unpaired = new ArrayList<>();
    for (Item copy : copies) {
      if (byKey.putIfAbsent(copy.key, copy) != null) {
        unpaired.add(copy);
      }
    }
    List<Item> seeking = new ArrayList<>();
    for (Item original : originals) {
      Item partner = byKey.get(original.key);
      if (partner != null && itemsAlike(original, partner)) {
        byKey.remove(original.key);
      } else {
        seeking.add(original);
      }
    }
    unpaired.addAll(byKey.values());
    ListMultimap<Integer, Item> bySummary = ArrayListMultimap.create();
    unpaired.forEach(copy -> bySummary.put(summaryOf(copy.key), copy));
    return seeking.stream()
        .allMatch(original -> takePartner(original, bySummary.get(summaryOf(original.key))));
  }

  private boolean takePartner(Item original, List<Item> candidates) {
    for (Iterator<Item> each = candidates.iterator(); each.hasNext(); ) {
      if (itemsAlike(original, each.next())) {
        each.remove();
        altered = null;
        return true;
      }
    }
    if (altered == null && original.key != null) {
      altered = original.key.getClass();
    }
    return false;
  }

  private boolean itemsAlike(Item original, Item copy) {
    int mark = assumedInOrder.size();
    boolean alike = alike(original.key, copy.key) && alike(original.value, copy.value);
    if (!alike) {
      forgetSince(mark);
    }
    return alike;
  }

  /** Returns a number that objects share if they are alike. */
  private static int summaryOf(@Nullable Object value) {

    if (value == null) {
      return 0;
    }
    ValueClass type = ValueClass.of(value.getClass());
    Object loaded = type.lazy == null ? value : type.lazy.loaded(value);
    if (loaded != value) {
      return summaryOf(loaded);
    }
    return type.hooks.exist()
        ? 0
        : Arrays.deepHashCode(
            Arrays.stream(type.stored)
                .filter(part -> part.leaf)
                .map(part -> part.get(value))
                .toArray());
  }

  private static List<Item> itemsOf(Object container) {
    List<Item> items = new ArrayList<>();
    if (container instanceof Map<?, ?> map) {
      map.forEach((key, value) -> items.add(new Item(key, value)));
    } else {
      ((Collection<?>) container).forEach(element -> items.add(new Item(element, null)));
    }
    return items;
  }

  private static boolean areEqual(Object original, Object copy) {
    try {
      return original.equals(copy);
    } catch (RuntimeException | StackOverflowError tripsOverWhatIsMissing) {
      return false;
    }
  }
}
