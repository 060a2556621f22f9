package io.tieredcache.spring.internal.transaction;

import static java.util.Objects.requireNonNull;

import io.tieredcache.adapter.CacheAccess;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.util.ClassUtils;

/**
 * Turns Spring's keys into one cache's own. Spring makes a key of any argument, and not all have a
 * text that is the same on every node. Those are never cached, and fail no call.
 */
public sealed class KeyConverter permits TagConverter {
  private static final Logger log = LoggerFactory.getLogger(KeyConverter.class);

  private final String cacheName;
  private final Class<?> type;
  private final CacheAccess<Object, Object> access;
  private final Set<Class<?>> warnedOf = ConcurrentHashMap.newKeySet();

  KeyConverter(String cacheName, Class<?> type, CacheAccess<Object, Object> access) {
    this.cacheName = cacheName;
    this.type = ClassUtils.resolvePrimitiveIfNecessary(type);
    this.access = access;
  }

  /** Returns a copy of the key that no caller can change, or null if it cannot be cached. */
  public @Nullable Object copyOf(Object key) {
    Object typed = type.isInstance(requireNonNull(key, "key")) ? key : respelled(key);
    try {
      return access.copyOfKey(typed);
    } catch (RuntimeException | StackOverflowError e) {
      if (warnedOf.add(key.getClass())) {
        log.warn(
            "Calls of cache \"{}\" with some keys run uncached{}: {}",
            cacheName,
            overridesEquals(key) ? ", and evicting such a key clears the cache" : "",
            e instanceof IllegalArgumentException
                ? e.getMessage()
                : e.getClass().getName() + " for a " + key.getClass().getName());
      }
      return null;
    }
  }

  /**
   * Returns the change to make for one of Spring's keys. A key that cannot be cached may still
   * equal one that is, as a sorted set with a comparator equals a plain one. Only a clear reaches
   * that other key.
   */
  public Optional<Change> changeOf(Object key, boolean isPut, @Nullable Object value) {
    Object own = copyOf(key);
    if (own != null) {
      return Optional.of(new Change(own, isPut, value));
    }
    return overridesEquals(key) ? Optional.of(Change.CLEAR) : Optional.empty();
  }

  private Object respelled(Object key) {
    List<Object> spellings = spellingsOf(key);
    return spellings.isEmpty() ? key : spellings.get(0);
  }

  /** Returns the keys that a change of this one must reach too, such as "42" for 42, and itself. */
  public List<Object> spellingsOf(Object key) {
    List<Object> all = access.spellingsOf(key);
    return type == Object.class ? all : all.stream().filter(type::isInstance).toList();
  }

  private static boolean overridesEquals(Object key) {
    Class<?> type = key.getClass();
    return ClassUtils.getMethod(type, "equals", Object.class).getDeclaringClass() != Object.class;
  }
}
