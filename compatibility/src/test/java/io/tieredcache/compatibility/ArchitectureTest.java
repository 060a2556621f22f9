package io.tieredcache.compatibility;

import static com.tngtech.archunit.core.domain.JavaCall.Predicates.target;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideOutsideOfPackage;
import static com.tngtech.archunit.core.domain.properties.HasName.Predicates.name;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The rules that hold across all six library modules. The core's own test has its layers. */
class ArchitectureTest {
  private static final JavaClasses ALL =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .withImportOption(location -> !location.contains("/io/tieredcache/testkit/"))
          .withImportOption(location -> !location.contains("/internal/shaded/"))
          .importPackages("io.tieredcache");

  @Test
  void noPackagesFormACycle() {
    slices().matching("io.(**)").should().beFreeOfCycles().check(ALL);
  }

  @Test
  void theApiAndTheSpiDependOnNothingElseOfOurs() {
    noClasses()
        .that()
        .resideInAnyPackage("io.tieredcache", "io.tieredcache.spi")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("io.tieredcache..internal..", "io.tieredcache.adapter")
        .check(ALL);
  }

  /** A record cannot gain a component without breaking the programs that use it. */
  @Test
  void theApiHasNoRecords() {
    noClasses()
        .that()
        .resideInAPackage("io.tieredcache")
        .and()
        .haveModifier(JavaModifier.PUBLIC)
        .should()
        .beRecords()
        .check(ALL);
  }

  @ParameterizedTest
  @ValueSource(strings = {"kafka", "config", "jcache", "hibernate", "spring"})
  void aModuleUsesNoInternalsOfAnother(String module) {
    String own = "io.tieredcache." + module + "..";
    noClasses()
        .that()
        .resideInAPackage(own)
        .should()
        .dependOnClassesThat(
            resideInAnyPackage("io.tieredcache..internal..").and(resideOutsideOfPackage(own)))
        .check(ALL);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      ..fory.reflect.. ..fory.memory.. ..fory.serializer..  | io.tieredcache.internal.fory
      org.redisson.connection.. org.redisson.misc.. io.netty.. org.redisson.client org.redisson.client.protocol.. | io.tieredcache.internal.redis.transport
      org.hibernate..internal..                             | io.tieredcache.hibernate.internal.compat
      com.fasterxml.jackson.databind..                      | io.tieredcache.json
      com.typesafe..                                        | io.tieredcache.config
      """)
  void onlyOnePackageUsesThesePartsOfALibrary(String parts, String user) {
    assertThat(usersOf(parts.split(" +", -1))).containsExactly(user);
  }

  @Test
  void nothingUsesTheInternalsOfKafkaOrTheJdk() {
    assertThat(usersOf("org.apache.kafka..internals..", "sun..", "jdk.internal..")).isEmpty();
  }

  @Test
  void nothingWalksTheStack() {
    noClasses()
        .that()
        .doNotHaveSimpleName("CodecException") // It names the place where an exception arose.
        .should()
        .dependOnClassesThat()
        .belongToAnyOf(StackWalker.class)
        .orShould()
        .callMethodWhere(target(name("getStackTrace")))
        .check(ALL);
  }

  private static List<String> usersOf(String... packages) {
    return ALL.stream()
        .flatMap(type -> type.getDirectDependenciesFromSelf().stream())
        .filter(use -> resideInAnyPackage(packages).test(use.getTargetClass()))
        .map(use -> use.getOriginClass().getPackageName())
        .distinct()
        .toList();
  }
}
