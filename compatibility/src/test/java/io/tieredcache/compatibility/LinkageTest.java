package io.tieredcache.compatibility;

import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.AccessTarget;
import com.tngtech.archunit.core.domain.AccessTarget.CodeUnitAccessTarget;
import com.tngtech.archunit.core.domain.Dependency;
import com.tngtech.archunit.core.domain.JavaAccess;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Finds newer API also where only a rare path uses it, which no run would reach. */
class LinkageTest {
  private static final DescribedPredicate<JavaClass> LIBRARIES =
      resideInAnyPackage(
          "org.redisson..",
          "io.netty..",
          "com.github.benmanes..",
          "com.google.common..",
          "io.micrometer..",
          "org.apache.kafka..");

  /** Calls Redisson 4, and falls back to version 3 if that does not link. */
  private static final String WITH_FALLBACK =
      "<io.tieredcache.spring.internal.settings.RedisConnection.secure(org.redisson.config.Config)>";

  /** All our classes, but the one that asks which Redisson it has. */
  private static final List<JavaClass> OURS =
      new ClassFileImporter()
              .withImportOption(location -> !location.contains("testkit"))
              .withImportOption(location -> !location.contains("/internal/shaded/"))
              .withImportOption(location -> !location.contains("RedissonVersions"))
              .importPackages("io.tieredcache")
              .stream()
              .toList();

  @Test
  void everyClassThatWeNameExists() {
    List<Dependency> uses =
        OURS.stream()
            .flatMap(type -> type.getDirectDependenciesFromSelf().stream())
            .filter(use -> LIBRARIES.test(use.getTargetClass()))
            .filter(use -> !use.getDescription().contains(WITH_FALLBACK))
            .toList();

    assertThat(uses).hasSizeGreaterThan(100);
    assertThat(uses).filteredOn(use -> !exists(use.getTargetClass())).isEmpty();
  }

  @Test
  void everyMemberThatWeUseExists() {
    List<JavaAccess<?>> uses =
        OURS.stream()
            .flatMap(type -> type.getAccessesFromSelf().stream())
            .filter(use -> LIBRARIES.test(use.getTargetOwner()))
            .filter(use -> !use.getDescription().contains(WITH_FALLBACK))
            .toList();

    assertThat(uses).hasSizeGreaterThan(100);
    assertThat(uses)
        .filteredOn(use -> !exists(use.getTarget()))
        .extracting(JavaAccess::getDescription)
        .isEmpty();
  }

  private static boolean exists(JavaClass type) {
    String file = type.getBaseComponentType().getName().replace('.', '/') + ".class";
    return LinkageTest.class.getClassLoader().getResource(file) != null;
  }

  /** The JVM links a call by its return type too. */
  private static boolean exists(AccessTarget target) {
    if (!(target instanceof CodeUnitAccessTarget call)) {
      return target.resolveMember().isPresent();
    }
    return declarers(call.getOwner())
        .flatMap(type -> type.getCodeUnits().stream())
        .anyMatch(
            unit ->
                unit.getName().equals(call.getName())
                    && unit.getRawParameterTypes().equals(call.getRawParameterTypes())
                    && unit.getRawReturnType().equals(call.getRawReturnType()));
  }

  private static Stream<JavaClass> declarers(JavaClass owner) {
    return Stream.concat(owner.getClassHierarchy().stream(), owner.getAllRawInterfaces().stream());
  }
}
