package io.tieredcache.internal.value;

import static java.util.Collections.singletonList;

import io.tieredcache.internal.fory.PrivateAccess;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Finds the objects inside a container, through its methods and not its fields. */
final class ContentReader {
  private ContentReader() {}

  /**
   * Returns a function from an instance of this class to a {@code Collection} or {@code Map} of
   * what it holds, or null if the class is no container.
   */
  static @Nullable Function<Object, Object> of(Class<?> type) {
    Function<Object, Object> unwrapper = PrivateAccess.unwrapper(type);
    if (unwrapper != null) {
      return wrapper -> singletonList(unwrapper.apply(wrapper));
    } else if (Collection.class.isAssignableFrom(type) || Map.class.isAssignableFrom(type)) {
      return container -> container;
    } else if (Object[].class.isAssignableFrom(type)) {
      return array -> Arrays.asList((Object[]) array);
    } else if (type == Optional.class) {
      return optional -> singletonList(((Optional<?>) optional).orElse(null));
    } else if (AtomicReference.class.isAssignableFrom(type)) {
      return reference -> singletonList(((AtomicReference<?>) reference).get());
    } else if (Map.Entry.class.isAssignableFrom(type)) {
      return entry -> partsOf((Map.Entry<?, ?>) entry);
    } else if (Throwable.class.isAssignableFrom(type)) {
      return failure -> partsOf((Throwable) failure);
    }
    return null;
  }

  private static List<?> partsOf(Map.Entry<?, ?> entry) {
    return Arrays.asList(entry.getKey(), entry.getValue());
  }

  private static List<?> partsOf(Throwable failure) {
    return Arrays.asList(failure.getMessage(), failure.getCause(), failure.getSuppressed());
  }
}
