package io.tieredcache.jcache.internal.spec;

import io.tieredcache.LoadException;
import io.tieredcache.TieredCacheException;
import java.util.function.Consumer;
import java.util.function.Supplier;
import javax.cache.CacheException;
import javax.cache.event.CacheEntryListenerException;
import javax.cache.integration.CacheLoaderException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The specification's conventions for failing, unwrapping and closing. */
public final class Specification {
  public static final Logger log =
      LoggerFactory.getLogger("io.tieredcache.jcache.TieredCachingProvider");

  private Specification() {}

  public static <T> T translating(Supplier<T> engineCall) {
    try {
      return engineCall.get();
    } catch (TieredCacheException e) {
      throw translate(e);
    }
  }

  public static CacheException translate(TieredCacheException failure) {
    if (!(failure instanceof LoadException)) {
      return new CacheException(failure.getMessage(), failure);
    }
    Throwable cause = failure.getCause();
    return new CacheLoaderException(
        failure.getMessage(),
        cause instanceof CacheLoaderException && cause.getCause() != null
            ? cause.getCause()
            : cause != null ? cause : failure);
  }

  /** Changes each item. A listener that throws does not keep the others from being changed. */
  public static <T> void forEach(Iterable<T> items, Consumer<? super T> change) {
    CacheEntryListenerException first = null;
    for (T item : items) {
      try {
        change.accept(item);
      } catch (CacheEntryListenerException e) {
        first = first == null ? e : first;
      }
    }
    if (first != null) {
      throw first;
    }
  }

  public static <T> T unwrap(Class<T> type, Object... candidates) {
    for (Object candidate : candidates) {
      if (type.isInstance(candidate)) {
        return type.cast(candidate);
      }
    }
    throw new IllegalArgumentException(
        candidates[0].getClass().getSimpleName() + " cannot be unwrapped to " + type.getName());
  }

  public static void close(@Nullable Object resource) {
    if (resource instanceof AutoCloseable closeable) {
      try {
        closeable.close();
      } catch (Exception e) {
        log.warn("Closing a {} failed", resource.getClass().getName(), e);
      }
    }
  }
}
