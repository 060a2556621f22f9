package io.tieredcache.adapter;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class LoadScopeTest {
  private static final class Job implements LoadScope.Work {
    volatile boolean running = true;

    @Override
    public boolean isRunning() {
      return running;
    }
  }

  private final Job outer = new Job();
  private final Job inner = new Job();
  private final LoadScope scope = LoadScope.NONE.with(outer).with(inner);

  @Test
  void theInnermostRunningWorkIsFound() {
    assertThat(scope.find(Job.class, any -> true)).isSameAs(inner);
    inner.running = false;
    assertThat(scope.find(Job.class, any -> true)).isSameAs(outer);
    assertThat(scope.contains(inner)).isFalse();
  }

  @Test
  void aScopeCanBeCarriedToAnotherThread() {
    assertThat(CompletableFuture.supplyAsync(() -> scope.call(LoadScope::current)).join())
        .isSameAs(scope);
  }

  @Test
  void aTaskThatThrowsLeavesItsScope() {
    assertThatThrownBy(
            () ->
                scope.execute(
                    () -> {
                      throw new IllegalStateException();
                    }))
        .isInstanceOf(IllegalStateException.class);
    assertThat(LoadScope.current()).isSameAs(LoadScope.NONE);
  }
}
