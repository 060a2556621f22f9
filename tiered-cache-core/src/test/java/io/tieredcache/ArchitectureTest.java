package io.tieredcache;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.Architectures.layeredArchitecture;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.util.List;
import org.junit.jupiter.api.Test;

/**
 * Dependencies in the core point one way. The rules for all modules are in the module {@code
 * compatibility}.
 */
class ArchitectureTest {
  private static final String INTERNAL = "io.tieredcache.internal.";
  private static final JavaClasses CORE =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .withImportOption(location -> !location.contains("/io/tieredcache/testkit/"))
          .importPackages("io.tieredcache");

  @Test
  void eachLayerIsUsedOnlyFromAbove() {
    var layers = layeredArchitecture().consideringOnlyDependenciesInLayers();
    for (String name : List.of("origin", "bloom", "sync", "redis", "l1", "key", "value", "l2")) {
      layers = layers.layer(name).definedBy(INTERNAL + name + "..");
    }
    layers =
        layers
            .layer("engine")
            .definedBy(
                INTERNAL + "manager",
                INTERNAL + "audit",
                INTERNAL + "transaction",
                INTERNAL + "read",
                INTERNAL + "write",
                INTERNAL + "cache",
                INTERNAL + "tag");
    for (String name : List.of("origin", "bloom", "sync", "redis", "l1", "key", "value")) {
      layers = layers.whereLayer(name).mayOnlyBeAccessedByLayers("engine");
    }
    layers.whereLayer("engine").mayNotBeAccessedByAnyLayer().check(CORE);
    slices().matching(INTERNAL + "(*)").should().beFreeOfCycles().check(CORE);
  }

  @Test
  void theEnginesPackagesUseOnlyThoseBelowThem() {
    List<String> downwards = List.of("manager", "transaction", "read", "write", "cache", "tag");
    for (int i = 1; i < downwards.size(); i++) {
      noClasses()
          .that()
          .resideInAPackage(INTERNAL + downwards.get(i))
          .should()
          .dependOnClassesThat()
          .resideInAnyPackage(
              downwards.subList(0, i).stream().map(INTERNAL::concat).toArray(String[]::new))
          .check(CORE);
    }
  }

  @Test
  void eachLibraryStaysBehindItsPackage() {
    confine("org.redisson..", INTERNAL + "redis.transport", INTERNAL + "manager", "io.tieredcache");
    confine("org.apache.fory..", INTERNAL + "fory");
    confine(INTERNAL + "fory", INTERNAL + "fory", INTERNAL + "key", INTERNAL + "value");
    confine("io.micrometer..", "io.tieredcache.metrics");
  }

  private static void confine(String library, String... users) {
    noClasses()
        .that()
        .resideOutsideOfPackages(users)
        .should()
        .dependOnClassesThat()
        .resideInAPackage(library)
        .check(CORE);
  }
}
