package io.tieredcache.internal.manager;

import io.tieredcache.TieredCache;
import io.tieredcache.internal.bloom.BloomKeeper;
import io.tieredcache.internal.cache.LocalCache;
import io.tieredcache.internal.key.KeySpellings;
import io.tieredcache.internal.l1.RecentChanges;
import io.tieredcache.internal.l2.L2;
import io.tieredcache.internal.l2.Place;
import io.tieredcache.internal.runtime.Text;
import io.tieredcache.internal.sync.LocalState;
import io.tieredcache.internal.tag.TagUsage;
import io.tieredcache.internal.write.Refiller;
import io.tieredcache.spi.Change;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A manager's open caches. It passes each change that the node hears of on to the right one. */
final class CacheRegistry implements LocalState {
  private final String namespace;
  private final RecentChanges recentChanges;
  private final TagUsage tagUsage;
  private final Map<String, CacheEngine<?, ?>> engines = new ConcurrentHashMap<>();
  private volatile @Nullable Refiller refiller;
  private volatile boolean closed;

  // Guarded by this.
  private final List<Consumer<TieredCache<?, ?>>> observers = new ArrayList<>();

  CacheRegistry(String namespace, RecentChanges recentChanges, TagUsage tagUsage) {
    this.tagUsage = tagUsage;
    this.namespace = namespace;
    this.recentChanges = recentChanges;
  }

  /** L2 is built after this registry, so what needs it comes later. */
  void refillWith(Refiller ready) {
    refiller = ready;
  }

  synchronized void register(CacheEngine<?, ?> engine) {
    checkOpen();
    if (engines.putIfAbsent(engine.cache.name, engine) != null) {
      throw new IllegalStateException(
          "Namespace " + Text.quote(namespace) + " already has a " + engine.view);
    }
    engine.cache.tagger.open();
    observers.forEach(observer -> observer.accept(engine.view));
  }

  synchronized void unregister(CacheEngine<?, ?> engine) {
    if (engines.remove(engine.cache.name, engine)) {
      engine.cache.tagger.close();
    }
  }

  synchronized void observe(Consumer<TieredCache<?, ?>> observer) {
    observers.add(observer);
    caches().forEach(observer);
  }

  Collection<CacheEngine<?, ?>> engines() {
    return engines.values();
  }

  Collection<TieredCache<?, ?>> caches() {
    return engines().stream().<TieredCache<?, ?>>map(engine -> engine.view).toList();
  }

  List<LocalCache<?, ?>> localCaches() {
    return engines().stream().<LocalCache<?, ?>>map(engine -> engine.cache).toList();
  }

  void checkOpen() {
    if (closed) {
      throw new IllegalStateException(
          "The manager of namespace " + Text.quote(namespace) + " is closed");
    }
  }

  /** Refuses further caches. Returns false if it did so already. */
  synchronized boolean close() {
    boolean wasOpen = !closed;
    closed = true;
    return wasOpen;
  }

  @Override
  public void applyAndRefill(List<Change> changes, Place place) {
    for (Change change : changes) {
      CacheEngine<?, ?> engine = engines.get(change.cache());
      boolean overwrites = change.kind() == Change.Kind.PUT || change.kind() == Change.Kind.UPDATE;
      if (engine != null && overwrites && change.key() != null) {
        recentChanges.note(change);
        engine.applier.applyRemotePut(change, place);
      } else {
        apply(List.of(change), true);
      }
    }
  }

  @Override
  public boolean usesTags(String cache) {
    return tagUsage.isUsedBy(cache);
  }

  @Override
  public void sendRefills() {
    Refiller ready = refiller;
    if (ready != null) {
      ready.send();
    }
  }

  @Override
  public void dropReplaced() {
    Refiller ready = refiller;
    if (ready != null) {
      ready.dropAll();
    }
  }

  @Override
  public void apply(List<Change> changes, boolean announce) {
    // A key that is invalidated may be reloaded from one that was put before, so that must show.
    dropReplaced();
    for (Change change : changes) {
      recentChanges.note(change);
      CacheEngine<?, ?> engine = engines.get(change.cache());
      if (engine != null) {
        engine.applier.applyRemote(change, announce);
      } else if (change.cache().equals(L2.INTERNAL_CACHE)) {
        forEachBloomKeeper(bloom -> bloom.onChange(change));
      }
    }
  }

  @Override
  public void forget(boolean announce) {
    recentChanges.noteEverything();
    engines().forEach(engine -> engine.applier.applyMissedChanges(announce));
  }

  @Override
  public void forgetCache(String cache) {
    if (cache.equals(L2.INTERNAL_CACHE)) {
      forEachBloomKeeper(BloomKeeper::onMissedChanges);
      return;
    }
    recentChanges.note(new Change(Change.Kind.INVALIDATE, cache, null));
    CacheEngine<?, ?> engine = engines.get(cache);
    if (engine != null) {
      engine.applier.applyMissedChanges(true);
    }
  }

  /** The changes of the internal cache are the signals of all Bloom filters. */
  private void forEachBloomKeeper(Consumer<BloomKeeper<?>> action) {
    engines().forEach(engine -> engine.bloom().ifPresent(action));
  }

  /** A cache that is not built here may be untyped elsewhere, and this node may import for it. */
  @Override
  public List<Change> spellingsOf(Change outside) {
    CacheEngine<?, ?> engine = engines.get(outside.cache());
    String sent = outside.key();
    boolean isTyped =
        engine != null ? !engine.cache.keys.isUntyped() : outside.cache().equals(L2.TAG_CACHE);
    if (sent == null || isTyped) {
      return List.of(outside);
    }
    return KeySpellings.textsOf(sent).stream()
        .map(
            text ->
                new Change(
                    outside.kind(), outside.cache(), text, outside.owner(), outside.holdMillis()))
        .toList();
  }
}
