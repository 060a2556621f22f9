package io.tieredcache.benchmarks.speed;

import io.tieredcache.benchmarks.hibernate.HibernateSuite;
import java.util.List;
import java.util.stream.Stream;

/** The register of suites. */
final class Suites {
  static final List<Suite> STANDARD =
      List.of(
          new CoreSuite(), new SpringSuite(), new JCacheSuite(), new L1Suite(), new FleetSuite());
  static final List<Suite> WIDE =
      List.of(
          new HibernateSuite(),
          new SpringHitSuite(),
          new JCacheCallSuite(),
          new WideSuite(),
          new TagSuite());
  static final List<Suite> ALL = Stream.concat(STANDARD.stream(), WIDE.stream()).toList();

  private Suites() {}

  static Suite named(String name) {
    return ALL.stream().filter(suite -> suite.name().equals(name)).findFirst().orElseThrow();
  }
}
