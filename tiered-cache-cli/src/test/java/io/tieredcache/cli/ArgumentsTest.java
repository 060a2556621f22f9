package io.tieredcache.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.tieredcache.testkit.RedisServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Mistakes get a message that names their cause, and no password is ever printed. */
class ArgumentsTest {
  private static final String PASSWORD = "hunter2 $:@/%+";

  @AutoClose private static final RedisServer REDIS = RedisServer.startWithPassword(PASSWORD);
  private static final String ADDRESS = "127.0.0.1:" + REDIS.port();

  @TempDir Path directory;

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      ''                                                   | Usage:
      statsu                                               | must be status, inspect
      status --redis redis://HOST                          | No namespace is given
      status -n shop                                       | tieredcache.redis is not set
      status -n shop --redis in-process                    | --redis must be a URL
      status -n shop --redis HOST                          | --redis must be a URL
      status -n shop --redis redis://:hunter2@HOST         | REDISCLI_AUTH
      status -n shop --redis hunter2@HOST                  | --redis must be a URL
      status -n shop --redis redis://HOST?password=hunter2 | has a query
      status -n shop hunter2                               | an argument too many
      status --settings=redis://:hunter2@HOST              | A URL has a login
      status -n shop --password hunter2                    | does not belong on the command line
      status -n shop --password=hunter2                    | does not belong on the command line
      status -n shop -a hunter2                            | does not belong on the command line
      status -n shop --secret=hunter2                      | There is no option --secret
      status --scan-limit redis://:hunter2@HOST            | A URL has a login
      status --redis redis://HOST --password-file hunter2  | NoSuchFileException
      status --redis redis://HOST --user shop              | needs a password
      status --settings missing.conf                       | missing.conf
      doctor -n shop --redis redis://HOST --kafka a:hunter2@HOST | host:port pairs
      inspect prices                                       | KEY
      inspect prices caf\uFFFD                             | LC_ALL
      evict                                                | Give one of these
      evict prices                                         | Give one of these
      evict prices 1 --all                                 | Give one of these
      evict prices --tag brand                             | Give one of these
      watch --count 0                                      | must be positive
      """)
  void aMistakeIsExplained(String line, String message) {
    Run run = Run.of(line.replace("HOST", ADDRESS));

    assertThat(run.code()).isEqualTo(ExitCode.USAGE);
    assertThat(run.err()).contains(message).doesNotContain("hunter2");
    assertThat(run.out()).isEmpty();
  }

  @Test
  void aPasswordComesFromTheEnvironmentOrAFile() throws IOException {
    Path file = Files.writeString(directory.resolve("password"), PASSWORD + "\r\n");
    String doctor = "doctor -n shop --redis redis://" + ADDRESS;

    assertThat(Run.of(Map.of("REDISCLI_AUTH", PASSWORD), doctor).code()).isZero();
    assertThat(Run.of(doctor + " --user default --password-file " + file).code()).isZero();
  }

  @Test
  void anApplicationsSettingsWorkWithoutItsClasses() throws IOException {
    String settings =
        """
        tieredcache {
          namespace = shop
          redis = "redis://:hunter2%20%24%3A%40%2F%25+@HOST"
          debezium-topics = "db.shop.products"
          debezium-decoder = com.shop.AvroDecoder
          caches.products.codec = com.shop.ProductCodec
        }"""
            .replace("HOST", ADDRESS);
    Path file = Files.writeString(directory.resolve("shop.conf"), settings);

    assertThat(Run.of("doctor --settings " + file).code()).isZero();
  }

  @Test
  void aWrongPasswordIsNotRepeated() {
    Run run =
        Run.of(
            Map.of("REDISCLI_AUTH", "hunter3"), "status --json -n shop --redis redis://" + ADDRESS);

    assertThat(run.code()).isEqualTo(ExitCode.UNREACHABLE);
    assertThat(run.err()).startsWith("{\"error\":").contains("WRONGPASS").doesNotContain("hunter3");
  }
}
