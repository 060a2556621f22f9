package io.tieredcache.benchmarks.speed;

import io.tieredcache.benchmarks.hibernate.HibernateSuite;
import java.util.List;
import java.util.stream.Stream;

/** The register of suites. */
final class Suites {
  static final List<Suite> STANDARD =
      List.of(new CoreSuite(), new HibernateSuite(), new JCacheSuite(), new SpringSuite());
  static final List<Suite> WIDE = List.of(new WideSuite());

  private Suites() {}

  static Suite named(String name) {
    return Stream.concat(STANDARD.stream(), WIDE.stream())
        .filter(suite -> suite.name().equals(name))
        .findFirst()
        .orElseThrow();
  }
}
