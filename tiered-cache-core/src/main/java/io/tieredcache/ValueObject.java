package io.tieredcache;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** Gives the API's immutable classes what a record has, but lets them gain fields later. */
abstract class ValueObject {

  /** Returns the fields that make two instances equal. */
  abstract List<?> fields();

  @Override
  @SuppressWarnings("EqualsGetClass") // Every subclass is final.
  public boolean equals(@Nullable Object other) {
    return other != null
        && other.getClass() == getClass()
        && fields().equals(((ValueObject) other).fields());
  }

  @Override
  public int hashCode() {
    return fields().hashCode();
  }

  @Override
  public String toString() {
    return getClass().getSimpleName() + fields();
  }
}
