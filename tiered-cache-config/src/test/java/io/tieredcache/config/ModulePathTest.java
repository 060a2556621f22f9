package io.tieredcache.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import com.google.common.base.Splitter;
import io.tieredcache.testkit.KafkaServer;
import io.tieredcache.testkit.RedisServer;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Compiles and runs {@code examples/modular} as a module. */
class ModulePathTest {
  private String libraries;
  private String coreJar;

  @BeforeEach
  void findTheJars() throws IOException {
    Path list = Path.of("target", "runtime.classpath");
    libraries = Files.exists(list) ? Files.readString(list) : "";
    coreJar =
        Splitter.on(File.pathSeparator)
            .splitToStream(libraries)
            .filter(entry -> entry.matches(".*tiered-cache-core-[^/]*jar"))
            .findAny()
            .orElse("");
    assumeFalse(coreJar.isEmpty(), "needs the shaded jar, which mvn verify makes");
  }

  @Test
  void everyClassOfTheShadedJarLiesInOurPackages() throws IOException {
    try (ZipFile jar = new ZipFile(coreJar)) {
      assertThat(jar.stream().map(ZipEntry::getName).filter(name -> name.endsWith(".class")))
          .anyMatch(name -> name.startsWith("META-INF/versions/25/"))
          .filteredOn(name -> !name.matches("(META-INF/versions/25/)?io/tieredcache/.*"))
          .containsExactly("module-info.class");
    }
  }

  @Test
  void theExampleRunsOnTheModulePath(@TempDir Path directory) throws Exception {
    String modules = "target/classes" + File.pathSeparator + libraries;
    Path classes = directory.resolve("classes");
    Path output = directory.resolve("output");
    String[] javac = {
      "-proc:none",
      "-p",
      modules,
      "-d",
      classes.toString(),
      "--module-source-path",
      "com.example=../examples/modular/src/main/java",
      "-m",
      "com.example"
    };
    assertThat(ToolProvider.getSystemJavaCompiler().run(null, null, null, javac)).isZero();

    try (RedisServer redis = RedisServer.start()) {
      Process example =
          new ProcessBuilder(
                  Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                  "-ea",
                  "-XX:TieredStopAtLevel=1",
                  "-p",
                  classes + File.pathSeparator + modules,
                  "-m",
                  "com.example/com.example.Example",
                  redis.uri(),
                  KafkaServer.shared().bootstrapServers())
              .redirectErrorStream(true)
              .redirectOutput(output.toFile())
              .start();
      try {
        int status = example.waitFor();
        assertThat(Files.readString(output))
            .contains(
                "Node B reads Product[name=Teapot", "opens com.example.closed to io.tieredcache;")
            .doesNotContain("NoClassDefFoundError");
        assertThat(status).isZero();
      } finally {
        example.destroyForcibly();
      }
    }
  }
}
