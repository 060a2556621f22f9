package io.tieredcache.hibernate;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
  private static final JavaClasses MODULE =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .importPackages("io.tieredcache.hibernate");

  @Test
  void thePackagesFormNoCycle() {
    slices().matching("io.tieredcache.(**)").should().beFreeOfCycles().check(MODULE);
  }

  @Test
  void onlyOnePackageTouchesHibernatesInternals() {
    noClasses()
        .that()
        .resideOutsideOfPackage("..compat")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("org.hibernate..internal..")
        .check(MODULE);
  }

  @Test
  void nothingSearchesTheStackOrUsesTheInternalsOfTheCore() {
    noClasses()
        .should()
        .dependOnClassesThat()
        .belongToAnyOf(StackWalker.class, StackTraceElement.class)
        .orShould()
        .dependOnClassesThat()
        .resideInAPackage("io.tieredcache.internal..")
        .check(MODULE);
  }
}
