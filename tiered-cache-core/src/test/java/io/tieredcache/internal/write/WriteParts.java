package io.tieredcache.internal.write;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.tieredcache.FakeTime;
import io.tieredcache.Jitter;
import io.tieredcache.StoreException;
import io.tieredcache.internal.cache.EventDispatcher;
import io.tieredcache.internal.cache.ExpiryPolicy;
import io.tieredcache.internal.cache.KeyMapper;
import io.tieredcache.internal.cache.LocalCache;
import io.tieredcache.internal.cache.Node;
import io.tieredcache.internal.cache.TrustWindow;
import io.tieredcache.internal.cache.ValueMapper;
import io.tieredcache.internal.cache.ValueMapper.Measure;
import io.tieredcache.internal.key.KeyCodec;
import io.tieredcache.internal.l1.LocalTier;
import io.tieredcache.internal.l1.RecentChanges;
import io.tieredcache.internal.l2.Command;
import io.tieredcache.internal.l2.InProcessL2;
import io.tieredcache.internal.l2.L2;
import io.tieredcache.internal.l2.Reply;
import io.tieredcache.internal.l2.Watchdog;
import io.tieredcache.internal.origin.FailingKeys;
import io.tieredcache.internal.runtime.Clock;
import io.tieredcache.internal.runtime.RetryTimer;
import io.tieredcache.internal.runtime.Scheduler;
import io.tieredcache.internal.tag.TagUsage;
import io.tieredcache.internal.tag.Tagger;
import io.tieredcache.internal.types.AllowedClasses;
import io.tieredcache.internal.value.DefaultValueCodec;
import io.tieredcache.spi.Change;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * A write path and what it needs, without a manager. L2 answers at once, unless it is held or down.
 */
public final class WriteParts {
  public static final long LIFE_MILLIS = 60_000;

  public final FakeTime time = new FakeTime();
  public final Clock clock = new Clock(time);
  public final Scheduler scheduler =
      new Scheduler(clock, new RetryTimer(clock), Runnable::run, Runnable::run, null);
  public final InProcessL2 store = new InProcessL2(clock, change -> {});
  public final ScriptedL2 l2 = new ScriptedL2();
  public final Node node =
      new Node(
          l2,
          store,
          new TrustWindow(store, clock),
          new RecentChanges(clock),
          new Watchdog(clock, l2),
          scheduler);
  public final ExpiryPolicy<Integer, String> expiry =
      new ExpiryPolicy<>(
          LIFE_MILLIS, LIFE_MILLIS, null, Jitter.none(), 0, 0, 0, LIFE_MILLIS, LIFE_MILLIS);
  private final AllowedClasses allowed =
      AllowedClasses.of(getClass().getClassLoader(), List.of(), List.of());
  public final KeyMapper<Integer> keys =
      new KeyMapper<>("rows", KeyCodec.of(Integer.class, allowed), key -> key >= 0);
  public final ValueMapper<Integer, String> values =
      new ValueMapper<>(
          "rows",
          new ValueMapper.Settings<Integer, String>(
              DefaultValueCodec.of(String.class, allowed), false, Measure.ENTRIES, null),
          expiry,
          new Tagger<>("rows", null, (key, tags) -> List.of(), new TagUsage(node.recentChanges())));
  public final LocalTier<Integer, String> l1 = new LocalTier<>(100, false);
  public final LocalCache<Integer, String> cache =
      new LocalCache<>("rows", keys, values, l1, () -> Runnable::run, Runnable::run);
  public final FailingKeys failingKeys = new FailingKeys("rows", clock);
  final EventDispatcher<Integer> events = new EventDispatcher<>(cache, List.of(), scheduler);
  public final Refiller refiller = new Refiller(l2, scheduler);
  public final ChangeApplier<Integer, String> applier =
      new ChangeApplier<>(cache, node.recentChanges(), null, failingKeys, events, refiller);
  public final WriteSender<Integer, String> sender = new WriteSender<>(cache, node, applier);
  public final WritePath<Integer, String> writes =
      new WritePath<>(cache, new ChangeOrder(cache), sender, true);

  public String inL1(int key) {
    return values.valueOf(l1.find(key));
  }

  /** Applies an invalidation as if another node had made it. */
  public void hearOfChange(int key) {
    applier.applyRemote(new Change(Change.Kind.INVALIDATE, "rows", keys.textOf(key)), true);
  }

  /** Notes the commands that it gets, and passes them on when the test lets it. */
  public final class ScriptedL2 implements L2 {
    public final List<Command> commands = new ArrayList<>();
    public final List<Change> onBus = new ArrayList<>();
    public CompletableFuture<Void> gate = CompletableFuture.completedFuture(null);
    public boolean down;

    @Override
    public CompletableFuture<List<Reply>> execute(List<? extends Command> batch, L1Effect effect) {
      commands.addAll(batch);
      Reply failed = Reply.failed(new StoreException("down", null));
      return down
          ? completedFuture(Collections.nCopies(batch.size(), failed))
          : gate.thenCompose(open -> store.execute(batch, effect));
    }

    @Override
    public CompletableFuture<Void> recordElsewhere(List<Change> changes, StoreException cause) {
      onBus.addAll(changes);
      return completedFuture(null);
    }

    @Override
    public int shards() {
      return 1;
    }

    @Override
    public CompletableFuture<KeyPage> scan(int shard, String name, String cursor) {
      return store.scan(shard, name, cursor);
    }
  }
}
