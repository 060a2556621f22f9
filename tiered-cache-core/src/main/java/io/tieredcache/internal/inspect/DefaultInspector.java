package io.tieredcache.internal.inspect;

import static java.util.Objects.requireNonNull;

import io.tieredcache.Inspector;
import io.tieredcache.KeyReport;
import io.tieredcache.KeyReport.Copy;
import io.tieredcache.NamespaceReport;
import io.tieredcache.StoreException;
import io.tieredcache.TieredCache;
import io.tieredcache.internal.cache.LocalCache;
import io.tieredcache.internal.format.StoredRecord;
import io.tieredcache.internal.inspect.HistorySearch.History;
import io.tieredcache.internal.inspect.NamespaceSnapshot.CacheRow;
import io.tieredcache.internal.inspect.NamespaceSnapshot.Sizes;
import io.tieredcache.internal.key.KeySpellings;
import io.tieredcache.internal.l2.L2Reader;
import io.tieredcache.internal.l2.L2Reader.Found;
import io.tieredcache.internal.l2.L2Reader.LogRange;
import io.tieredcache.internal.l2.L2Reader.ServerMemory;
import io.tieredcache.internal.runtime.Checks;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Inspects a namespace, from one of its nodes or from outside. */
public final class DefaultInspector implements Inspector {
  private final String namespace;
  private final Supplier<L2Reader> readers;
  private final @Nullable LocalNode local;

  private final CopyDescriber copies;

  /**
   * Creates an inspector that shows no values.
   *
   * @param local null for a program that is no node
   */
  public DefaultInspector(String namespace, Supplier<L2Reader> readers, @Nullable LocalNode local) {
    this(namespace, readers, local, false);
  }

  private DefaultInspector(
      String namespace, Supplier<L2Reader> readers, @Nullable LocalNode local, boolean withValues) {
    this.namespace = namespace;
    this.readers = readers;
    this.local = local;

    this.copies = new CopyDescriber(withValues);
  }

  @Override
  public Inspector withValues() {
    return new DefaultInspector(namespace, readers, local, true);
  }

  @Override
  @SuppressWarnings("unchecked") // A name has one key type.
  public <K> KeyReport key(TieredCache<K, ?> cache, K key) {
    var own = (LocalCache<K, ?>) ownCache(cache.name());
    if (own == null) {
      throw new IllegalArgumentException("This node has no " + LocalCache.describe(cache.name()));
    }
    return report(own.name, own.keys.textOf(key));
  }

  private @Nullable LocalCache<?, ?> ownCache(String name) {
    return local == null ? null : local.cache(name);
  }

  /** Of several spellings, it prefers one that is cached, and then one that has been changed. */
  @Override
  public KeyReport key(String cache, String keyText) {
    Checks.name("cache", cache);
    requireNonNull(keyText, "keyText");
    LocalCache<?, ?> own = ownCache(cache);
    boolean isTyped = own != null && !own.keys.isUntyped();
    List<KeyReport> uncached = new ArrayList<>();
    for (String spelling : isTyped ? List.of(keyText) : KeySpellings.textsOf(keyText)) {
      KeyReport report = report(cache, spelling);
      if (report.l1() != null || report.l2() != null || report.leaseEndsIn() != null) {
        return report;
      }
      uncached.add(report);
    }
    return uncached.stream()
        .filter(report -> report.history().stream().anyMatch(change -> change.key() != null))
        .findFirst()
        .orElse(uncached.get(0));
  }

  private KeyReport report(String cache, String key) {
    LocalCache<?, ?> own = ownCache(cache);
    String node = local == null ? null : local.name().get();
    Copy l1 = local == null || own == null ? null : copies.ofL1(local.parts(), own, key);
    try (L2Reader reader = readers.get()) {
      Found found = reader.find(cache, key);
      RecordTags stored = RecordTags.of(found, reader);
      Copy l2 = copies.ofL2(found, stored, own == null ? null : own.values.codec());
      Set<String> tags = new HashSet<>();
      Stream.of(l1, l2).filter(Objects::nonNull).forEach(copy -> tags.addAll(copy.tags()));
      NodeDirectory nodes = new NodeDirectory(reader.registrations(), local);
      History history = new HistorySearch(reader, nodes, cache, key, tags).run();
      StoredRecord record = found.record();
      boolean isLeased = record != null && record.leaseToken() != 0 && !found.isCleared();
      return new KeySnapshot(
          cache,
          key,
          node,
          l1,
          l2,
          record != null && isLeased ? rest(record.leasedUntil(), found) : null,
          rest(Math.max(found.lockedUntil(), stored.lockedUntil()), found),
          history.changes(),
          history.searched(),
          null);
    } catch (StoreException e) {
      return new KeySnapshot(cache, key, node, l1, null, null, null, List.of(), 0, e.getMessage());
    }
  }

  private static @Nullable Duration rest(long until, Found found) {
    return until > found.now() ? Duration.ofMillis(until - found.now()) : null;
  }

  @Override
  public NamespaceReport namespace(long scanLimit) {
    Checks.notNegative("scanLimit", scanLimit);
    try (L2Reader reader = readers.get()) {
      NodeDirectory nodes = new NodeDirectory(reader.registrations(), local);
      Map<String, CacheRow> caches = cachesOf(nodes);
      boolean complete =
          reader.scan(
              scanLimit,
              record -> {
                int fresh = record.isFresh() ? 1 : 0;
                int backups = record.isBackup() ? 1 : 0;
                CacheRow one = new CacheRow(record.cache(), 0, fresh, backups, record.bytes());
                caches.merge(record.cache(), one, CacheRow::plus);
              });
      long logBytes =
          IntStream.range(0, reader.shards())
              .mapToObj(reader::logRange)
              .filter(Objects::nonNull)
              .mapToLong(LogRange::bytes)
              .sum();
      long recordBytes = caches.values().stream().mapToLong(CacheRow::bytes).sum();
      ServerMemory server = reader.serverMemory();
      Sizes sizes = new Sizes(recordBytes, logBytes, server.usedBytes(), server.maxBytes());
      return new NamespaceSnapshot(
          namespace, List.copyOf(caches.values()), nodes.liveNodes(), sizes, complete, null);
    } catch (StoreException e) {
      NodeDirectory alone = new NodeDirectory(List.of(), local);
      return new NamespaceSnapshot(
          namespace,
          List.copyOf(cachesOf(alone).values()),
          alone.liveNodes(),
          new Sizes(0, 0, 0, 0),
          false,
          e.getMessage());
    }
  }

  private static Map<String, CacheRow> cachesOf(NodeDirectory nodes) {
    Map<String, CacheRow> caches = new TreeMap<>();
    nodes.l1Entries().forEach((name, size) -> caches.put(name, new CacheRow(name, size, 0, 0, 0)));
    return caches;
  }
}
