package io.tieredcache;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.Architectures.layeredArchitecture;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Dependencies point one way: from the engine to the tiers, and from those to the records. */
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
                INTERNAL + "manager", INTERNAL + "read", INTERNAL + "write", INTERNAL + "cache");
    for (String name : List.of("origin", "bloom", "sync", "redis", "l1", "key", "value")) {
      layers = layers.whereLayer(name).mayOnlyBeAccessedByLayers("engine");
    }
    layers.whereLayer("engine").mayNotBeAccessedByAnyLayer().check(CORE);
    slices().matching(INTERNAL + "(*)").should().beFreeOfCycles().check(CORE);
  }

  @Test
  void eachLibraryStaysBehindItsPackage() {
    confine("org.redisson..", INTERNAL + "redis.transport", INTERNAL + "manager", "io.tieredcache");
    confine("org.apache.fory..", INTERNAL + "fory");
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
