package io.tieredcache.hibernate;

import org.hibernate.Version;
import org.hibernate.cache.CacheException;

/** The versions of Hibernate that the module runs on. This class links to any version. */
final class Versions {
  private static final int OLDEST_MAJOR = 6;
  private static final int OLDEST_MINOR = 6;

  private Versions() {}

  /** Throws for an old Hibernate. A shaded one has no version, and is judged by its classes. */
  static void requireSupported() {
    String version = Version.getVersionString();
    if (version.matches("\\d{1,3}\\.\\d{1,3}\\..*")) {
      String[] numbers = version.split("\\.", 3);
      int major = Integer.parseInt(numbers[0]);
      int minor = Integer.parseInt(numbers[1]);
      if (major < OLDEST_MAJOR || (major == OLDEST_MAJOR && minor < OLDEST_MINOR)) {
        throw new CacheException(
            ("Tiered Cache needs org.hibernate.orm:hibernate-core %d.%d or later, but the class"
                    + " path has %s. Set its version in the application's build.")
                .formatted(OLDEST_MAJOR, OLDEST_MINOR, version));
      }
    }
  }
}
