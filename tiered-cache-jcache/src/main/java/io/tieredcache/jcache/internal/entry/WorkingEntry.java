package io.tieredcache.jcache.internal.entry;

import io.tieredcache.jcache.internal.spec.Specification;
import java.util.function.BiConsumer;
import javax.cache.processor.MutableEntry;
import org.jspecify.annotations.Nullable;

/** An entry while one call works on it. Only the net effect of the steps taken is applied. */
public final class WorkingEntry<K, V> implements MutableEntry<K, V> {

  enum Effect {
    NONE,
    ACCESS,
    LOAD,
    SET,
    REMOVE
  }

  private final Origin<K, V> origin;
  private final BiConsumer<K, V> typeCheck;
  private final K key;
  private final @Nullable V original;
  private @Nullable V value;
  private Effect effect = Effect.NONE;
  private boolean loaded;

  /** Whether removing the entry would do no more than take back its creation. */
  private boolean onlyCreated;

  WorkingEntry(Origin<K, V> origin, BiConsumer<K, V> typeCheck, K key, @Nullable V original) {
    this.origin = origin;
    this.typeCheck = typeCheck;
    this.key = key;
    this.original = original;
    this.value = original;
  }

  Effect effect() {
    return effect;
  }

  public boolean isChanged() {
    return effect == Effect.SET || effect == Effect.REMOVE;
  }

  /** Returns what the cache held. */
  public @Nullable V original() {
    return original;
  }

  /** Returns the value without loading it or counting an access. */
  @Nullable V peek() {
    return value;
  }

  @Override
  public K getKey() {
    return key;
  }

  @Override
  public boolean exists() {
    return value != null;
  }

  @Override
  public @Nullable V getValue() {
    if (effect == Effect.NONE && value != null) {
      effect = Effect.ACCESS;
    } else if (effect == Effect.NONE && origin.readsThrough && !loaded) {
      value = origin.load(key);
      loaded = true;
      effect = value == null ? Effect.NONE : Effect.LOAD;
    }
    return value;
  }

  @Override
  public void setValue(V newValue) {
    typeCheck.accept(key, newValue);
    onlyCreated |= effect == Effect.NONE && value == null;
    value = newValue;
    effect = Effect.SET;
  }

  @Override
  public void remove() {
    value = null;
    effect = onlyCreated ? Effect.NONE : Effect.REMOVE;
    loaded = true;
    onlyCreated = false;
  }

  @Override
  public <T> T unwrap(Class<T> type) {
    return Specification.unwrap(type, this);
  }
}
