package io.tieredcache;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.util.concurrent.Uninterruptibles;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.Pipe;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeoutException;

/** An origin that counts its queries, and can fail them or hold them after they read their rows. */
public final class Database<K, V> implements Loader<K, V>, BulkLoader<K, V> {
  private final Map<K, V> rows = new ConcurrentHashMap<>();
  private final List<Set<K>> queries = new CopyOnWriteArrayList<>();
  private final Queue<Gate> gates = new ConcurrentLinkedQueue<>();
  private volatile Exception failure;

  /** Holds one query. */
  public static final class Gate {
    private final CountDownLatch reached = new CountDownLatch(1);
    private final CountDownLatch opened = new CountDownLatch(1);

    private Pipe socket;

    /** Returns once a query has read its rows and waits here. */
    public void awaitQuery() {
      assertThat(Uninterruptibles.awaitUninterruptibly(reached, Nodes.PATIENCE))
          .as("a query reached the gate")
          .isTrue();
    }

    public void open() {
      opened.countDown();
      try {
        if (socket != null) {
          socket.sink().close();
        }
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }

    private void pass() throws InterruptedException, TimeoutException, IOException {
      reached.countDown();
      if (socket != null) {
        try (var source = socket.source()) {
          source.read(ByteBuffer.allocate(1));
          return;
        }
      }
      if (!opened.await(3 * Nodes.PATIENCE.toMillis(), MILLISECONDS)) {
        throw new TimeoutException("the test never opened the gate");
      }
    }
  }

  public void set(K key, V value) {
    rows.put(key, value);
  }

  public void delete(K key) {
    rows.remove(key);
  }

  /** Makes queries throw this; null ends that. */
  public void failWith(Exception thrown) {
    failure = thrown;
  }

  /** Holds the next query that no earlier gate holds. */
  public Gate holdNextQuery() {
    Gate gate = new Gate();
    gates.add(gate);
    return gate;
  }

  /** Like {@link #holdNextQuery}, but the query's thread blocks in a read, as with JDBC. */
  public Gate holdNextQueryInIo() {
    Gate gate = new Gate();
    try {
      gate.socket = Pipe.open();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    gates.add(gate);
    return gate;
  }

  /** Returns the keys of each query begun so far. */
  public List<Set<K>> queries() {
    return List.copyOf(queries);
  }

  @Override
  public V load(K key) throws Exception {
    return loadAll(Set.of(key)).get(key);
  }

  @Override
  public Map<K, V> loadAll(Set<K> keys) throws Exception {
    Exception thrown = failure;
    Map<K, V> found = new HashMap<>();
    keys.forEach(key -> found.compute(key, (unused, none) -> rows.get(key)));
    Gate gate = gates.poll();
    queries.add(Set.copyOf(keys));
    if (gate != null) {
      gate.pass();
    }
    if (thrown != null) {
      throw thrown;
    }
    return found;
  }
}
