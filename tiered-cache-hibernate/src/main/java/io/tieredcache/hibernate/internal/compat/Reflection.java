package io.tieredcache.hibernate.internal.compat;

import java.lang.reflect.AccessibleObject;
import org.jspecify.annotations.Nullable;

/** Reports a reflective call that fails as an unsupported Hibernate. */
final class Reflection {
  interface Call<T extends @Nullable Object> {
    T run() throws ReflectiveOperationException;
  }

  private Reflection() {}

  static <T extends @Nullable Object> T call(Call<T> call) {
    try {
      return call.run();
    } catch (ReflectiveOperationException e) {
      throw Compatibility.unsupported(e);
    }
  }

  static <T extends AccessibleObject> T open(Call<T> lookup) {
    T member = call(lookup);
    member.setAccessible(true);
    return member;
  }
}
