package io.tieredcache.internal.rows;

import io.tieredcache.spi.RowChange;
import io.tieredcache.spi.RowSource;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;

/** A row source in memory, whose reads never wait. */
final class FakeRowLog implements RowSource {
  final Map<String, List<Entry>> partitions =
      new HashMap<>(Map.of("p", new CopyOnWriteArrayList<>()));
  List<String> topics = List.of();
  long first;
  long unreadAtEnd;
  boolean isDown;
  int openReaders;

  void add(RowChange change) {
    add("p", List.of(change));
  }

  void add(String partition, List<RowChange> changes) {
    List<Entry> entries = partitions.computeIfAbsent(partition, name -> new ArrayList<>());
    entries.add(new Entry(partition, entries.size(), changes));
  }

  @Override
  public String id() {
    return "fake";
  }

  @Override
  public Reader open() {
    openReaders++;
    return new Reader() {
      private Map<String, Long> next;

      @Override
      public Map<String, Extent> extents() {
        if (isDown) {
          throw new IllegalStateException("the log is down");
        }
        Map<String, Extent> extents = new HashMap<>();
        partitions.forEach(
            (name, entries) -> extents.put(name, new Extent(first, entries.size() + unreadAtEnd)));
        return extents;
      }

      @Override
      public List<String> topics() {
        return topics;
      }

      @Override
      public void seek(Map<String, Long> offsets) {
        next = new HashMap<>(offsets);
      }

      @Override
      public Batch read(Duration wait) {
        List<Entry> read = new ArrayList<>();
        next.forEach((name, from) -> partitions.get(name).stream().skip(from).forEach(read::add));
        read.forEach(entry -> next.put(entry.partition(), entry.offset() + 1));
        return new Batch(read, Map.copyOf(next));
      }

      @Override
      public void close() {
        openReaders--;
      }
    };
  }
}
