package io.tieredcache.benchmarks.speed;

import io.tieredcache.benchmarks.hibernate.HibernateSuite;
import java.util.ArrayList;
import java.util.List;

/** The register of suites. */
final class Suites {
  private Suites() {}

  /** Returns the suites of a run without {@code wide}. */
  static List<Suite> standard() {
    List<Suite> suites = new ArrayList<>();
    suites.add(new CoreSuite());
    suites.add(new HibernateSuite());
    suites.add(new JCacheSuite());
    suites.add(new SpringSuite());
    return suites;
  }

  static Suite wide() {
    return new WideSuite();
  }

  static List<Suite> all() {
    List<Suite> suites = standard();
    suites.add(wide());
    return suites;
  }
}
