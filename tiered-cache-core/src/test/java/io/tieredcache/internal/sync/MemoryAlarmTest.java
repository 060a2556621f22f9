package io.tieredcache.internal.sync;

import static org.assertj.core.api.Assertions.assertThat;

import io.tieredcache.Health;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class MemoryAlarmTest {
  private long now;
  private final MemoryAlarm alarm = new MemoryAlarm("a test", () -> now);

  private List<Health.Problem> problems() {
    List<Health.Problem> problems = new ArrayList<>();
    alarm.report(problems);
    return problems;
  }

  @Test
  void aStoredValueEndsIt() {
    alarm.onRefused();
    assertThat(problems()).hasSize(1);

    alarm.onStored();
    assertThat(problems()).isEmpty();
  }

  @Test
  void withoutAStoredValueItEndsAMinuteAfterTheLastRefusal() {
    alarm.onRefused();
    now += 50_000;
    alarm.onRefused();
    now += 59_000;
    assertThat(problems()).hasSize(1);

    now += 2_000;
    assertThat(problems()).isEmpty();
  }
}
