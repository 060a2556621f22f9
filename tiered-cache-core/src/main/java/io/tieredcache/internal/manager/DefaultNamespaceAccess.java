package io.tieredcache.internal.manager;

import io.tieredcache.Inspector;
import io.tieredcache.adapter.NamespaceAccess;
import io.tieredcache.internal.inspect.DefaultInspector;
import io.tieredcache.internal.inspect.Evictor;
import io.tieredcache.internal.inspect.Invalidations;
import io.tieredcache.internal.inspect.LocalNode;
import io.tieredcache.internal.inspect.LogTail;
import io.tieredcache.internal.inspect.NodeStatus;
import io.tieredcache.internal.key.KeySpellings;
import io.tieredcache.internal.l2.L2Reader;
import io.tieredcache.internal.redis.RedisStore;
import io.tieredcache.internal.redis.transport.RedisClients;
import io.tieredcache.internal.runtime.Millis;
import io.tieredcache.internal.runtime.Threads;
import io.tieredcache.spi.Bus;
import io.tieredcache.spi.Change;
import io.tieredcache.spi.Finding;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A connection to a namespace that never polls, and so neither sweeps nor repairs it. */
final class DefaultNamespaceAccess implements NamespaceAccess {
  /** A tool's first request also loads classes, and nobody's read waits for it. */
  private static final long MIN_TIMEOUT_MILLIS = 5_000;

  private final String namespace;
  private final String toolName;
  private final @Nullable Bus bus;
  private final Threads threads;
  private final RedisStore store;
  private final Evictor evictor;

  DefaultNamespaceAccess(
      DefaultManagerBuilder settings, RedisClients.Client redis, String toolName) {
    this.toolName = toolName;
    namespace = settings.namespace;
    bus = settings.bus;
    threads = new Threads(settings.classLoader);
    long timeout = Math.max(MIN_TIMEOUT_MILLIS, Millis.of(settings.redisTimeout));
    store = new RedisStore(namespace, redis, threads, timeout, settings.backupBudget);
    evictor = new Evictor(namespace, store, bus);
    // Until it has connected, the store fails each request with the reason.
    store.start(evictor).exceptionally(failure -> null).join();
  }

  @Override
  public String namespace() {
    return namespace;
  }

  @Override
  public boolean hasBus() {
    return bus != null;
  }

  @Override
  public boolean exists() {
    try (L2Reader reader = store.openReader()) {
      return IntStream.range(0, reader.shards()).anyMatch(shard -> reader.logRange(shard) != null);
    }
  }

  @Override
  public Inspector inspector() {
    return new DefaultInspector(namespace, store::openReader, null);
  }

  @Override
  public List<String> spellingsOf(String keyText) {
    return KeySpellings.textsOf(keyText);
  }

  @Override
  public Outcome invalidate(String cache, List<String> keyTexts) {
    Stream<String> spellings = keyTexts.stream().flatMap(text -> spellingsOf(text).stream());
    return send(spellings.distinct().map(text -> Invalidations.ofKey(cache, text)).toList());
  }

  @Override
  public Outcome invalidateTags(List<String> tags) {
    return send(tags.stream().distinct().map(Invalidations::ofTag).toList());
  }

  @Override
  public Outcome clear(String cache) {
    return send(List.of(Invalidations.ofKey(cache, null)));
  }

  /** A failure to register is ignored, since the changes meet the same one and report it. */
  private Outcome send(List<Change> changes) {
    String name = toolName + "@" + LocalNode.hostName();
    store.register(NodeStatus.closed(name).format()).exceptionally(failure -> null).join();
    return evictor.invalidate(changes);
  }

  @Override
  public Tail tail(long backlog) {
    return new LogTail(store::openReader, backlog);
  }

  @Override
  public List<Finding> check() {
    List<Finding> findings = new ArrayList<>(store.check());
    if (bus != null) {
      findings.addAll(bus.check(namespace));
    }
    return findings;
  }

  @Override
  public void close() {
    try (threads) {
      store.close();
    }
  }
}
