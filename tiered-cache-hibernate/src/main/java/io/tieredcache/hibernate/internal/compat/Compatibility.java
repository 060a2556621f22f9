package io.tieredcache.hibernate.internal.compat;

import java.lang.reflect.AccessibleObject;
import org.hibernate.Version;
import org.hibernate.cache.CacheException;
import org.jspecify.annotations.Nullable;

/** Tells whether the module can run on this Hibernate. This class links to any version. */
public final class Compatibility {
  private static final int OLDEST_MAJOR = 6;
  private static final int OLDEST_MINOR = 6;

  private Compatibility() {}

  /** Throws {@link CacheException} if Hibernate is too old, or lacks an internal that is needed. */
  public static void check() {
    requireSupportedVersion(Version.getVersionString());
    try {
      SessionInternals.check();
      MappingInternals.check();
      QueryInternals.check();
    } catch (LinkageError e) {
      throw unsupported(e);
    }
  }

  /** A shaded Hibernate has no version, and is judged by its classes alone. */
  private static void requireSupportedVersion(String version) {
    if (!version.matches("\\d{1,3}\\.\\d{1,3}\\..*")) {
      return;
    }
    String[] numbers = version.split("\\.", 3);
    int major = Integer.parseInt(numbers[0]);
    int minor = Integer.parseInt(numbers[1]);
    if (major < OLDEST_MAJOR || (major == OLDEST_MAJOR && minor < OLDEST_MINOR)) {
      throw new CacheException(
          ("Tiered Cache needs org.hibernate.orm:hibernate-core %d.%d or later, but the class path"
                  + " has %s. Set its version in the application's build.")
              .formatted(OLDEST_MAJOR, OLDEST_MINOR, version));
    }
  }

  static CacheException unsupported(Throwable cause) {
    return new CacheException(
        "Tiered Cache does not support Hibernate %s, whose internals differ from those it knows"
            .formatted(Version.getVersionString()),
        cause);
  }

  interface Call<T extends @Nullable Object> {
    T run() throws ReflectiveOperationException;
  }

  /** Reports a reflective call that fails as an unsupported Hibernate. */
  static <T extends @Nullable Object> T call(Call<T> call) {
    try {
      return call.run();
    } catch (ReflectiveOperationException e) {
      throw unsupported(e);
    }
  }

  static <T extends AccessibleObject> T open(Call<T> lookup) {
    T member = call(lookup);
    member.setAccessible(true);
    return member;
  }
}
