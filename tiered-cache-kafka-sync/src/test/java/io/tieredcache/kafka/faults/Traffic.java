package io.tieredcache.kafka.faults;

import static io.tieredcache.kafka.faults.Shop.eventually;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;

/** Changes keys on a thread of its own, and checks that the node sees each of its own changes. */
final class Traffic implements AutoCloseable {
  private final AtomicInteger changes = new AtomicInteger();
  private final CompletableFuture<Void> work;
  private volatile boolean stopped;

  Traffic(Node node, List<Integer> keys) {
    work =
        CompletableFuture.runAsync(
            () -> {
              while (!stopped) {
                int step = changes.get();
                int key = keys.get(step % keys.size());
                if (step % 7 < 3) {
                  node.put(key, "v" + step);
                } else {
                  node.update(key, "v" + step);
                }
                node.assertCurrent(keys);
                changes.incrementAndGet();
                LockSupport.parkNanos(2_000_000);
              }
            },
            task -> new Thread(task, "traffic").start());
  }

  void awaitChanges(int count) {
    int goal = changes.get() + count;
    eventually().until(() -> work.isDone() || changes.get() >= goal);
  }

  @Override
  public void close() {
    stopped = true;
    work.join();
  }
}
