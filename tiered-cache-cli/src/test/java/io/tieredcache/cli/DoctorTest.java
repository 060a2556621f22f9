package io.tieredcache.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.tieredcache.testkit.RedisServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Each fault of a Redis is found, with its remedy. */
class DoctorTest {
  @AutoClose private static final RedisServer REDIS = RedisServer.start();

  private static Run doctor(String options) {
    return Run.of(
        Map.of("REDISCLI_AUTH", "secret"),
        "doctor -n shop --user shop --redis " + REDIS.uri() + options);
  }

  @BeforeEach
  void setUpAsTheManualSays() throws IOException {
    String rule =
        Files.readString(Path.of("../docs/deployments.md"))
            .lines()
            .filter(line -> line.startsWith("user shop on"))
            .findFirst()
            .orElseThrow();
    String command =
        rule.replace("user shop", "ACL SETUSER shop reset").replace("PASSWORD", "secret");
    REDIS.command(command.split(" "));
    REDIS.command("CONFIG", "SET", "maxmemory", "1gb");
    REDIS.command("CONFIG", "SET", "maxmemory-policy", "volatile-lru");
  }

  @Test
  void theManualsSetUpHasNoWarning() throws IOException {
    Run run = doctor(" --strict --json");

    assertThat(run.code()).as(run.toString()).isZero();
    assertThat(run.json().findValuesAsText("level")).containsOnly("OK");
  }

  @ParameterizedTest
  @CsvSource({
    "ACL SETUSER shop -rename -hstrlen, 1, Add +rename +hstrlen",
    "ACL SETUSER shop -eval, 1, Add +eval",
    "ACL SETUSER shop -evalsha, 1, Add +evalsha",
    "ACL SETUSER shop -time, 1, Add +time",
    "ACL SETUSER shop resetkeys, 1, ~tc:{shop}*",
    "ACL SETUSER shop resetpass >other, 1, 'Check the user, the password'",
    "ACL SETUSER shop -scan, 0, Add +scan",
    "ACL SETUSER shop -info, 0, Add +info",
    "ACL SETUSER shop -client, 0, Add +client|id",
    "ACL SETUSER shop resetchannels, 0, &tc:{shop}@*",
    "ACL SETUSER shop -subscribe, 0, +subscribe",
    "CONFIG SET maxmemory 0, 0, Set maxmemory.",
    "CONFIG SET maxmemory-policy noeviction, 0, Set maxmemory-policy",
    "CONFIG SET maxmemory-policy allkeys-random, 0, Set maxmemory-policy"
  })
  void aFaultHasItsRemedy(String fault, int exitCode, String remedy) {
    REDIS.command(fault.split(" "));

    Run run = doctor("");

    assertThat(run.out()).contains(remedy).doesNotContain("secret");
    assertThat(run.code()).isEqualTo(exitCode);
  }

  @Test
  void aWarningFailsOnlyIfStrictButAFullRedisAlways() {
    REDIS.command("CONFIG", "SET", "maxmemory-policy", "noeviction");
    assertThat(doctor(" --strict").code()).isEqualTo(ExitCode.PROBLEM);

    REDIS.command("CONFIG", "SET", "maxmemory", "1");

    assertThat(doctor("").out()).contains("FAILURE  Redis eviction policy: Redis is full");
  }
}
