package io.tieredcache.config;

import static io.tieredcache.config.Recorder.calls;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SourcesTest {
  @TempDir Path folder;

  private URI write(String name, String text) throws IOException {
    return Files.writeString(folder.resolve(name), text).toUri();
  }

  private Settings load(URI file) throws IOException {
    try (var loader = new URLClassLoader(new URL[] {folder.toUri().toURL()})) {
      return Settings.load(file, Map.of("hibernate.dialect", "x", 7, 8), loader);
    }
  }

  /** Prints which source gave each cache its size. */
  public static final class Sizes {
    public static void main(String[] args) {
      Settings settings =
          Settings.load(
              URI.create("classpath:own.conf"),
              Map.of("tieredcache.caches.a.maximum-size", 1),
              Sizes.class.getClassLoader());
      for (String cache : List.of("a", "b", "com.shop.C", "d", "e")) {
        System.out.print(calls(settings, cache).get("maximumSize"));
      }
    }
  }

  @Test
  void strongerSourcesWin() throws Exception {
    String sizes = "tieredcache.caches { a.%1$s, b.%1$s, com.shop.C.%1$s, d.%1$s }\n";
    write("own.conf", sizes.formatted("maximum-size = 4"));
    write(
        "application.conf",
        sizes.formatted("maximum-size = 5") + "tieredcache.caches.e.maximum-size = ${SIZE}");
    ProcessBuilder child =
        new ProcessBuilder(
            Path.of(System.getProperty("java.home"), "bin", "java").toString(),
            "-Dtieredcache.caches.a.maximum-size=2",
            "-Dtieredcache.caches.b.maximum-size=2",
            "-cp",
            folder + File.pathSeparator + System.getProperty("java.class.path"),
            Sizes.class.getName());
    child.environment().put("SIZE", "5");
    for (String cache : List.of("A", "B", "COM_SHOP_C")) {
      child.environment().put("TIEREDCACHE_CACHES_" + cache + "_MAXIMUM_SIZE", "3");
    }

    byte[] output = child.redirectErrorStream(true).start().getInputStream().readAllBytes();

    assertThat(new String(output, UTF_8)).endsWith("[1][2][3][4][5]");
  }

  @Test
  void variablesTellLikeKeysApart() {
    Settings settings =
        Settings.of(
            Map.of(
                "TIEREDCACHE_NAMESPACE", "shop",
                "TIEREDCACHE_CACHES_HOT_ITEMS_NULL_TIME_TO_LIVE", "1s",
                "TIEREDCACHE_DEFAULTS_TIME_TO_LIVE", "2s"));

    assertThat(settings.namespace()).contains("shop");
    assertThat(calls(settings, "hot-items"))
        .containsOnly(
            Map.entry("nullTimeToLive", List.of(Duration.ofSeconds(1))),
            Map.entry("timeToLive", List.of(Duration.ofSeconds(2))));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Settings.of(Map.of("TIEREDCACHE_REDSI", "x")))
        .withMessageContaining("TIEREDCACHE_REDSI");
  }

  @ParameterizedTest
  @ValueSource(strings = {".com.shop.Café", ".\"com.shop.Café\"", "[com.shop.Café]"})
  void dottedNamesInPropertiesAsWindowsSavesThem(String name) throws IOException {
    String key = "tieredcache.caches" + name;
    Settings settings =
        load(
            write(
                "SHOP.PROPERTIES",
                "\uFEFF%1$s.maximum-size = 7 \r\n%1$s.allow-packages[1]=b\r\n%1$s.allow-packages[0]=a"
                    .formatted(key)));

    assertThat(calls(settings, "com.shop.Café"))
        .containsOnly(
            Map.entry("maximumSize", List.of(7L)), Map.entry("allowPackages", List.of("a", "b")));
  }

  @ParameterizedTest
  @ValueSource(strings = {"UTF-16", "UTF-16LE", "x-UTF-16LE-BOM", "UTF-32"})
  void aFileInAWideEncodingIsRefused(String encoding) throws IOException {
    Charset charset = Charset.forName(encoding);
    for (String name : List.of("a.properties", "b.conf", "application.properties")) {
      Path file = folder.resolve(name);
      Files.writeString(file, "# Staging\r\ntieredcache.namespace=staging\r\n", charset);

      assertThatIllegalArgumentException()
          .isThrownBy(() -> load(name.startsWith("application") ? null : file.toUri()))
          .withMessageContainingAll(name, "UTF-8");
    }
  }

  @Test
  void invisibleCharactersChangeNeitherKeysNorTheirOrder() throws IOException {
    write("application.properties", "\uFEFFtieredcache.namespace=weaker");
    URI pasted =
        write(
            "pasted.properties",
            "tieredcache.namespace=shop\u00A0\n\u00A0tieredcache.defaults.maximum-size=\u00A07");

    Settings settings = load(pasted);

    assertThat(settings.namespace()).contains("shop");
    assertThat(calls(settings, "c")).containsOnly(Map.entry("maximumSize", List.of(7L)));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> load(write("indented.properties", "\u00A0 tieredcache.namespace=shop")))
        .withMessageContainingAll("indented.properties", "no-break space");
  }

  @ParameterizedTest
  @ValueSource(strings = {"TIEREDCACHE", "TIEREDCACHE_KAFKA", "TIEREDCACHE_CACHES_UI"})
  void theVariablesOfAKubernetesServiceAreNotSettings(String service) {
    Map<String, String> variables = new HashMap<>(Map.of("TIEREDCACHE_NAMESPACE", "shop"));
    for (String link :
        List.of("SERVICE_PORT", "SERVICE_PORT_HTTP", "PORT", "PORT_80_TCP", "PORT_80_TCP_ADDR")) {
      variables.put(service + "_" + link, "80");
    }
    assertThatIllegalArgumentException()
        .as("without the Service's host, they are the user's own mistake")
        .isThrownBy(() -> Settings.of(variables));

    variables.put(service + "_SERVICE_HOST", "127.0.0.1");
    assertThat(Settings.of(variables))
        .hasToString("Settings[tieredcache.namespace (variable TIEREDCACHE_NAMESPACE)]");
  }

  @Test
  void theApplicationsFilesAreReadAndOthersKeysLeftAlone() throws IOException {
    write("application.properties", "tieredcache.namespace=shop\nserver.port=80");
    write("application.conf", "other = ${theirs}\ntieredcache.caches.\"a#b\".maximum-size = 3");

    Settings settings = load(null);

    assertThat(settings.namespace()).contains("shop");
    assertThat(calls(settings, "a#b")).containsOnly(Map.entry("maximumSize", List.of(3L)));
  }

  @ParameterizedTest
  @ValueSource(strings = {"classpath:gone.conf", "gone.conf", "file:/nowhere/gone.conf"})
  void aMissingFileIsNamed(String uri) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> load(URI.create(uri)))
        .withMessageContaining("gone.conf");
  }

  @Test
  void mistakesInFilesAreNamedWithTheirLine() throws IOException {
    URI number = write("number.conf", "\ntieredcache.defaults.maximum-size = 10.000");
    URI variable = write("variable.conf", "tieredcache.redis = ${NO_SUCH_VARIABLE}");
    URI latin =
        Files.writeString(folder.resolve("a.properties"), "tieredcache.namespace=é", ISO_8859_1)
            .toUri();

    assertThatIllegalArgumentException()
        .isThrownBy(() -> load(number))
        .withMessageContainingAll("maximum-size", "number.conf: 2", "10.000");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> load(variable))
        .withMessageContaining("NO_SUCH_VARIABLE");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> load(latin))
        .withMessageContainingAll("namespace", "UTF-8");
  }

  @Test
  void aSyntaxErrorDoesNotShowItsText() throws IOException {
    URI file = write("bad.conf", "\ntieredcache.kafka-properties.password = a:hunter2@x");

    assertThatIllegalArgumentException()
        .isThrownBy(() -> load(file))
        .withMessageContaining("bad.conf: 2")
        .withMessageNotContaining("hunter2")
        .withNoCause();
  }
}
