package io.tieredcache.jcache;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;

import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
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
}
