package io.tieredcache.jcache;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ArchitectureTest {

  @ParameterizedTest
  @ValueSource(strings = {"io.tieredcache.jcache", "io.tieredcache.config"})
  void onlyTheApiAndTheSpiOfTheCoreAreUsed(String module) {
    noClasses()
        .should()
        .dependOnClassesThat()
        .resideInAPackage("io.tieredcache.internal..")
        .check(
            new ClassFileImporter()
                .withImportOption(new ImportOption.DoNotIncludeTests())
                .importPackages(module));
  }

  private static JavaClasses module() {
    return new ClassFileImporter()
        .withImportOption(new ImportOption.DoNotIncludeTests())
        .importPackages("io.tieredcache.jcache");
  }

  @Test
  void thePackagesFormNoCycle() {
    slices().matching("io.tieredcache.(**)").should().beFreeOfCycles().check(module());
  }

  @Test
  void onlyOnePackageKnowsHibernate() {
    noClasses()
        .that()
        .resideOutsideOfPackage("..compat")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("org.hibernate..")
        .check(module());
  }
}
