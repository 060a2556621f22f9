package io.tieredcache.internal.read;

import static java.util.Objects.requireNonNull;

import io.tieredcache.CacheStats.Count;
import io.tieredcache.Lookup.Source;
import io.tieredcache.adapter.Fence;
import io.tieredcache.internal.cache.Caller;
import io.tieredcache.internal.cache.LocalCache;
import io.tieredcache.internal.cache.Node;
import io.tieredcache.internal.cache.ValueMapper.Decoded;
import io.tieredcache.internal.l1.Entry;
import io.tieredcache.internal.l2.Command;
import io.tieredcache.internal.l2.Reply;
import io.tieredcache.internal.origin.LoadPermit;
import io.tieredcache.internal.read.LeasePolicy.Next;
import io.tieredcache.internal.runtime.Text;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Reads the keys that L1 could not answer: it screens them, reserves them, asks L2, and then
 * answers, waits or loads.
 *
 * <p>A call never waits for somebody else's key before it loads those that it has leased, so
 * overlapping bulk reads cannot deadlock.
 */
public final class MissHandler<K, V> {
  private final LocalCache<K, V> cache;
  private final Node node;
  private final BloomScreen<K, V> bloom;
  private final LoadRunner<K, V> loads;
  private final LoadCompleter<K, V> completer;
  private final LeasePolicy leases;
  private final SharingPolicy sharing;

  public MissHandler(
      LocalCache<K, V> cache, Node node, Predicate<String> isUnknown, LoadRunner<K, V> loads) {
    this.cache = cache;
    this.node = node;
    this.bloom = new BloomScreen<>(cache, isUnknown);
    this.loads = loads;
    this.completer = loads.completer;
    this.leases = new LeasePolicy(cache.name, cache.expiry);
    this.sharing = new SharingPolicy(cache.tagger, node.recentChanges());
  }

  /**
   * Starts the reads of one caller, each of which is sure to get its result.
   *
   * @param refresher is asked to reload an entry that is served although it is due
   */
  void start(
      List<PendingRead<K, V>> reads,
      ReadMode mode,
      @Nullable Origin<K, V> origin,
      @Nullable Refresher<K, V> refresher) {
    ReadTrace.start(cache.trace, reads, mode);
    if (origin != null && origin.tagsOf() != null) {
      cache.tagger.expectTags();
    }
    new Call(reads.get(0).caller, mode, origin, refresher, reads.size() > 1).start(reads);
  }

  /** What the reads of one call have in common. */
  private final class Call {
    private final Caller caller;
    private final ReadMode mode;
    private final @Nullable Origin<K, V> origin;
    private final @Nullable Refresher<K, V> refresher;
    private final boolean hasSeveralKeys;
    private final long startedAt = node.now();

    /** Runs the steps. It is the caller, until a loader takes up the caller's thread. */
    private volatile Caller runner;

    Call(
        Caller caller,
        ReadMode mode,
        @Nullable Origin<K, V> origin,
        @Nullable Refresher<K, V> refresher,
        boolean hasSeveralKeys) {
      this.caller = caller;
      this.runner = caller;
      this.mode = mode;
      this.origin = origin;
      this.refresher = refresher;
      this.hasSeveralKeys = hasSeveralKeys;
    }

    void start(List<PendingRead<K, V>> reads) {
      LoadPermit enclosing = caller.enclosingLoad();
      if (enclosing != null) {
        enclosing.awaitRead(PendingRead.allCompleted(reads));
      }
      if (node.trust().mustCatchUp(startedAt)) {
        node.trust().catchUp().thenRun(() -> later(reads, () -> screen(reads)));
      } else {
        runStep(reads, () -> screen(reads));
      }
    }

    /** Another node may just have announced a key, so none is rejected before catching up. */
    private void screen(List<PendingRead<K, V>> reads) {

      if (mode.isOrdinary() && bloom.rulesOutAny(reads)) {
        node.feed()
            .sync()
            .whenComplete(
                (synced, failure) ->
                    later(reads, () -> reserve(failure == null ? bloom.reject(reads) : reads)));
      } else {
        reserve(reads);
      }
    }

    /** Reserves each key, and only then looks at L1, so that no change can pass unnoticed. */
    private void reserve(List<PendingRead<K, V>> reads) {
      List<PendingRead<K, V>> leading = new ArrayList<>(reads.size());
      List<PendingRead<K, V>> joining = new ArrayList<>();
      List<PendingRead<K, V>> leaders = new ArrayList<>();
      long now = node.now();
      Fence since = cache.tagger.fence();
      for (PendingRead<K, V> read : reads) {
        read.since = since;
        if (read.slot != null) {
          read.slot.release();
        }
        read.slot = cache.l1.reserve(read.key.instance());
        PendingRead<K, V> leader =
            mode == ReadMode.LOAD && !read.loadsAlone ? read.slot.elect(read) : read;
        if (answerFromL1(read, now)) {
          continue;
        }
        if (read.overlay != null && mode == ReadMode.LOAD && loads.isMadeByOwnLoader(read)) {
          refuseRecursion(read);
        } else if (leader == read) {
          leading.add(read);
        } else if (join(read, leader, now)) {
          joining.add(read);
          leaders.add(leader);
        }
      }
      if (!joining.isEmpty()) {
        PendingRead.allCompleted(leaders).thenRun(() -> shareResults(joining, leaders));
      }
      if (!leading.isEmpty()) {
        askL2(leading, null);
      }
    }

    /** Returns false if L1 has no fresh entry. An older one becomes the read's backup. */
    private boolean answerFromL1(PendingRead<K, V> read, long now) {
      Entry<V> entry = cache.l1.find(read.key.instance());
      read.backup = null;
      if (entry == null || read.mustIgnore(entry)) {
        return false;
      }
      long freshUntil = node.trust().freshUntil(entry);
      if (now < freshUntil && (mode != ReadMode.REFRESH || now < entry.refreshAt)) {
        read.complete(ReadResult.of(entry, Source.L1));
        return true;
      }
      read.hits = entry.hits();
      keepBackup(read, entry, freshUntil, now);
      return false;
    }

    private void keepBackup(PendingRead<K, V> read, Entry<V> entry, long freshUntil, long now) {
      read.backup = cache.expiry.isKept(entry, freshUntil, now) ? entry : null;
      read.backupSince = freshUntil;
      read.givenTags = entry.givenTags();
    }

    private boolean mayServeBackup(PendingRead<K, V> read, long now) {
      return read.backup != null
          && read.backup.isCurrent()
          && mode.isOrdinary()
          && now < read.backupSince + cache.expiry.servedFor();
    }

    /** Returns whether the read has to wait for the leader. */
    private boolean join(PendingRead<K, V> read, PendingRead<K, V> leader, long now) {
      if (mayServeBackup(read, now)) {
        read.complete(ReadResult.of(read.backup, Source.BACKUP));
      } else if (leader.dependsOn(caller)) {
        refuseRecursion(read);
      } else {
        leader.joinedBy(caller);
        return true;
      }
      return false;
    }

    private void refuseRecursion(PendingRead<K, V> read) {
      String message =
          "The loader of "
              + cache
              + " reads the key that it is loading, "
              + Text.quote(read.key.text());
      read.complete(ReadResult.failed(Failure.answer(new IllegalStateException(message)), null));
    }

    /** Gives reads the results of those that they joined. The rest start over, as one batch. */
    private void shareResults(List<PendingRead<K, V>> reads, List<PendingRead<K, V>> leaders) {
      List<PendingRead<K, V>> again = new ArrayList<>();
      for (int i = 0; i < reads.size(); i++) {
        PendingRead<K, V> read = reads.get(i);
        PendingRead<K, V> leader = leaders.get(i);
        ReadResult<V> result = leader.result.join();
        if (sharing.mayShare(leader, read, startedAt)) {
          read.complete(result.forAnotherCaller());
        } else {
          // A value that cannot be stored cannot be shared, so waiting in turn would gain nothing.
          read.loadsAlone = result.isUnstored();
          read.hasJoined = true;
          again.add(read);
        }
      }
      if (!again.isEmpty()) {
        later(again, () -> reserve(again));
      }
    }

    /**
     * Asks L2 for the records and their leases.
     *
     * @param permit the permit to load that the reads have waited for, if they have
     */
    private void askL2(List<PendingRead<K, V>> reads, @Nullable LoadPermit permit) {
      long sentAt = node.now();
      List<Command> commands = new ArrayList<>(reads.size());
      reads.forEach(
          read -> commands.add(leases.commandFor(read, mode, mayServeBackup(read, sentAt))));
      node.l2()
          .execute(commands)
          .thenAccept(
              replies -> {
                if (reads.size() == 1 && leases.retriesAtOnce(reads.get(0), mode, replies.get(0))) {
                  askL2(reads, permit);
                  return;
                }
                for (int i = 0; i < replies.size(); i++) {
                  reads.get(i).reply = replies.get(i);
                }
                later(reads, () -> examineAll(reads, commands, sentAt, permit));
              });
    }

    private void examineAll(
        List<PendingRead<K, V>> reads,
        List<Command> commands,
        long sentAt,
        @Nullable LoadPermit permit) {
      if (caller.isGone()) {
        completer.endWithoutStoring(reads, ReadResult.unanswered());
        return;
      }
      Map<Next, List<PendingRead<K, V>>> unfinished = new EnumMap<>(Next.class);
      for (int i = 0; i < reads.size(); i++) {
        PendingRead<K, V> read = reads.get(i);
        Reply reply = requireNonNull(read.reply);
        if (!answerFromL2(read, reply, sentAt)) {
          Next next = leases.nextStep(read, mode, commands.get(i), reply);

          unfinished.computeIfAbsent(next, unused -> new ArrayList<>()).add(read);
        }
      }
      if (!unfinished.isEmpty()) {
        proceed(unfinished, permit);
      }
    }

    /** Returns false if the read needs a load, because it has no fresh value or servable backup. */
    private boolean answerFromL2(PendingRead<K, V> read, Reply reply, long sentAt) {
      Decoded<V> found = decode(read, reply, sentAt);
      Entry<V> stored = found == null ? null : found.entry();
      if (found != null && stored != null) {
        if (sentAt < (mode == ReadMode.REFRESH ? stored.refreshAt : stored.deadline)) {
          leases.onL2Hit();
          completer.onFoundFresh(read);
          serve(
              read,
              new ReadResult<>(stored, Source.L2, found.value(), null),
              stored,
              sentAt >= stored.refreshAt);
          return true;
        }
        stored.inheritHits(read.hits);
        keepBackup(read, stored, stored.deadline, sentAt);
      } else if (!read.slot().isLive()) {
        read.backup = null; // A change has replaced it.
      }
      leases.onL2Miss();
      Entry<V> backup = read.backup;
      if (mayServeBackup(read, sentAt)) {
        serve(read, ReadResult.of(backup, Source.BACKUP), backup == stored ? backup : null, true);
        return true;
      }
      if (mode == ReadMode.PEEK) {
        // Without a loader an expired entry is a miss, but one that is merely unconfirmed is not.
        boolean usable =
            reply.isFailed() && backup != null && backup.isCurrent() && sentAt < backup.deadline;
        read.complete(usable ? ReadResult.of(backup, Source.BACKUP) : ReadResult.unanswered());
        return true;
      }
      return false;
    }

    private @Nullable Decoded<V> decode(PendingRead<K, V> read, Reply reply, long sentAt) {
      Decoded<V> found = cache.values.read(read.key, reply, sentAt);
      if (found == null
          && reply.record() != null
          && reply.record().hasBody()
          && !read.sawUnreadable) {
        read.sawUnreadable = true;
        cache.stats.count(Count.UNREADABLE_RECORDS);
      }
      return found != null && read.mustIgnore(found.entry()) ? null : found;
    }

    private void serve(
        PendingRead<K, V> read, ReadResult<V> result, @Nullable Entry<V> toInstall, boolean due) {
      if (read.lease() != 0) {
        completer.releaseLeases(List.of(read), 0);
      }
      if (!due || refresher == null) {
        read.complete(result, toInstall);
        return;
      }
      if (toInstall != null) {
        read.slot().install(toInstall);
      }
      read.slot().resign(read); // Otherwise the refresh would take this read for a load.
      refresher.request(read.key, requireNonNull(result.entry()), runner.context(), caller.span());
      read.complete(result);
    }

    private void proceed(
        Map<Next, List<PendingRead<K, V>>> unfinished, @Nullable LoadPermit permit) {
      unfinished
          .getOrDefault(Next.SKIP, List.of())
          .forEach(read -> read.complete(ReadResult.unanswered()));
      List<PendingRead<K, V>> again = unfinished.get(Next.ASK_AGAIN);
      List<PendingRead<K, V>> waiting = unfinished.get(Next.WAIT);
      List<PendingRead<K, V>> loading = unfinished.get(Next.LOAD);
      if (loading != null && runner.isBlocking() && hasSeveralKeys) {
        // Whoever joined the other keys must not wait for this loader, which may be waiting for
        // them.
        runner = cache.asyncCaller();
      }
      if (again != null) {
        askL2(again, loading == null ? permit : null);
      }
      if (loading != null) {
        loads.load(
            loading,
            requireNonNull(origin),
            mode,
            startedAt,
            permit,
            granted -> later(loading, () -> askL2(loading, granted)));
      } else if (again == null && permit != null) {
        permit.leave();
      }
      if (waiting != null) {
        awaitOtherNode(waiting);
      }
    }

    private void awaitOtherNode(List<PendingRead<K, V>> reads) {
      ReadTrace.waiting(reads);
      long waited = node.now() - startedAt;
      if (waited < loads.timeoutMillis) {
        node.scheduler().retries().retry(waited, () -> later(reads, () -> askL2(reads, null)));
      } else {
        Failure timeout = Failure.outage(loads.timedOut("another node's load"));
        reads.forEach(read -> read.complete(ReadResult.failed(timeout, read.backup)));
      }
    }

    private void later(List<PendingRead<K, V>> reads, Runnable step) {
      runner.execute(() -> runStep(reads, step));
    }

    /** Whatever user code throws in a step, the step's reads must still end. */
    private void runStep(List<PendingRead<K, V>> reads, Runnable step) {
      try {
        cache.checkOpen();
        ReadTrace.around(reads, step).run();
      } catch (RuntimeException | Error e) {
        completer.endWithoutStoring(reads, ReadResult.failed(Failure.answer(e), null));
      }
    }
  }
}
