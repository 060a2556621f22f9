package io.tieredcache.adapter;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ListenerQueueTest {
  private final Queue<Runnable> tasks = new ArrayDeque<>();
  private final List<Object> heard = new ArrayList<>();
  private final ListenerQueue queue =
      new ListenerQueue("rows", tasks::add, () -> heard.add("dropped"));

  private void runTasks() {
    while (!tasks.isEmpty()) {
      assertThat(tasks).as("calls that could run at once").hasSize(1);
      tasks.remove().run();
    }
  }

  @Test
  void callsKeepTheirOrderThroughAFailureAndALongBacklog() {
    queue.execute(
        () -> {
          throw new IllegalStateException("expected by the test");
        });
    List<Integer> sent = IntStream.range(0, 2_500).boxed().toList();
    sent.forEach(number -> queue.execute(() -> heard.add(number)));

    runTasks();

    assertThat(heard).isEqualTo(sent);
  }

  @Test
  void anOverflowReplacesTheBacklog() {
    for (int i = 0; i < 100_000; i++) {
      queue.execute(() -> heard.add("early"));
    }
    queue.execute(() -> heard.add("late"));

    runTasks();

    assertThat(heard).containsExactly("dropped", "late");
  }
}
