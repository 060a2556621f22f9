package io.tieredcache.internal.value;

import io.tieredcache.internal.fory.ForySerializer;
import io.tieredcache.internal.types.CodecException;
import io.tieredcache.internal.types.Reflection;
import io.tieredcache.internal.value.ValueClass.Part;
import java.util.Collection;
import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One walk over a value before it is written, which finds out how it must be written.
 *
 * <p>A value is <em>plain</em> if it holds only {@link PlainCatalog}, and records and beans that
 * have no say in their serialization. Fory keeps those, unless the walk meets a <em>doubt</em>: a
 * cycle, a constructor that does not keep its arguments, or a transient field that {@code equals}
 * may see.
 */
public final class ValueSurvey {
  /**
   * A reading thread's stack must have room for this. A stand-in takes two levels, so 300 always
   * fit.
   */
  static final int MAX_DEPTH = 600;

  /** Each part takes at least a byte, so no value with more can be stored. */
  private static final int MAX_PARTS = 8 << 20;

  /** The height of an object from which a cycle can be reached. */
  private static final int ENDLESS = Integer.MAX_VALUE;

  /** How many levels lie below each object met. One that is still being walked is endless. */
  private final IdentityHashMap<Object, Integer> heights = new IdentityHashMap<>(8);

  private final Set<Class<?>> familiar;
  private Set<Class<?>> unfamiliar = Set.of();
  private Set<Class<?>> replaced = Set.of();
  private boolean plain = true;
  private boolean doubtful;
  private int shape;
  private int parts;

  /**
   * Walks a value.
   *
   * @param familiar the classes that have been read back intact before
   */
  public ValueSurvey(Object value, Set<Class<?>> familiar) {
    this.familiar = familiar;
    int height = visit(value, 0);
    doubtful |= height > ForySerializer.MAX_DEPTH / 2;
    plain &= height <= ForySerializer.MAX_DEPTH || height == ENDLESS;
  }

  public boolean isPlain() {
    return plain;
  }

  /** Returns whether only reading a plain value back can tell if it is kept. */
  public boolean isDoubtful() {
    return doubtful;
  }

  /** Returns the sum of the shapes of the value's objects. */
  int shape() {
    return shape;
  }

  Set<Class<?>> unfamiliar() {
    return unfamiliar;
  }

  /** Returns the classes that put another object in their place, in the order met. */
  Set<Class<?>> replaced() {
    return replaced;
  }

  /** Returns whether a cycle can be reached from this part of the value. */
  public boolean leadsToCycle(@Nullable Object part) {
    return heights.getOrDefault(part, 0) == ENDLESS;
  }

  /** Returns the height of an object. */
  private int visit(@Nullable Object value, int depth) {
    if (++parts > MAX_PARTS) {
      throw new CodecException("it has more than " + MAX_PARTS + " parts. Cache it in pieces");
    } else if (value == null || value instanceof String) {
      return 0;
    }
    ValueClass type = ValueClass.of(value.getClass());
    if (!familiar.contains(type.type)) {
      unfamiliar = with(unfamiliar, type.type);
    }
    if (type.leaf) {
      return 0;
    } else if (depth == MAX_DEPTH) {
      throw CodecException.ofTooDeep();
    }
    Integer known = heights.put(value, ENDLESS);
    int height = known != null ? known : above(visitNew(value, type, depth + 1));
    heights.put(value, height);
    return height;
  }

  private int visitNew(Object value, ValueClass type, int depth) {
    shape += type.shape;
    if (type.singletons.nameOf(value) != null) {
      plain = false;
      return 0;
    }
    plain &= type.isPlain(value);
    if (type.lazy != null) {
      Object loaded = type.lazy.loaded(value);
      if (loaded == null && type.lazy.hasSession(value)) {
        throw new CodecException(
            "it holds a lazy association that is not loaded yet, and that a copy could not load ("
                + type.type.getName()
                + "). Fetch the association, or return a record");
      } else if (loaded != value) {
        return visit(loaded, depth);
      }
    }
    if (type.hooks.writeReplace() != null && !Reflection.isGenerated(type.type)) {
      replaced = with(replaced, type.type);
    }
    int height = type.isRecord ? visitRecord(value, type, depth) : visitFields(value, type, depth);
    Object contents = type.contentsOf(value);
    return contents == null ? height : Math.max(height, visitContents(contents, depth));
  }

  private int visitFields(Object value, ValueClass type, int depth) {
    int height = 0;
    for (Part part : type.stored) {
      if (!part.leaf) {
        height = Math.max(height, visitField(part, part.get(value), depth));
      }
    }
    for (Part part : type.transients) {
      Object held = part.get(value);
      doubtful |= type.hasOwnEquals && !Reflection.isDefault(held, part.field);
      // A class that writes itself usually writes the elements of its transient containers.
      if (type.hooks.exist()
          && (held instanceof Collection || held instanceof Map || held instanceof Object[])) {
        height = Math.max(height, visit(held, depth));
      }
    }
    return height;
  }

  /** Fory writes what a record's accessors return, and reads it through the constructor. */
  private int visitRecord(Object value, ValueClass type, int depth) {
    int height = 0;
    @Nullable Object[] components = new Object[type.stored.length];
    for (int i = 0; i < components.length; i++) {
      Part part = type.stored[i];
      components[i] = part.get(value);
      if (!part.leaf) {
        height = Math.max(height, visitField(part, components[i], depth));
      }
      plain = plain && isSame(part, components[i], part.getter.apply(value));
    }
    if (plain && !doubtful) {
      Object rebuilt = type.build(components);
      for (int i = 0; i < components.length; i++) {
        doubtful |= !isSame(type.stored[i], components[i], type.stored[i].get(rebuilt));
      }
    }
    return height;
  }

  private int visitField(Part part, @Nullable Object held, int depth) {
    int height = visit(held, depth);
    plain = plain && part.declared.describesElementsOf(held);
    return height;
  }

  private int visitContents(Object contents, int depth) {
    int height = 0;
    if (contents instanceof Map<?, ?> map) {
      for (Map.Entry<?, ?> entry : map.entrySet()) {
        height = Math.max(height, visit(entry.getKey(), depth));
        height = Math.max(height, visit(entry.getValue(), depth));
      }
    } else {
      for (Object element : (Collection<?>) contents) {
        height = Math.max(height, visit(element, depth));
      }
    }
    return height;
  }

  private static boolean isSame(Part part, @Nullable Object one, @Nullable Object other) {
    return one == other || (part.leaf && Objects.deepEquals(one, other));
  }

  private static int above(int height) {
    return height == ENDLESS ? ENDLESS : height + 1;
  }

  private static Set<Class<?>> with(Set<Class<?>> classes, Class<?> type) {
    Set<Class<?>> all = classes.isEmpty() ? new LinkedHashSet<>() : classes;
    all.add(type);
    return all;
  }
}
