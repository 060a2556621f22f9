package io.tieredcache.internal.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.collect.Lists;
import io.tieredcache.Health;
import io.tieredcache.internal.format.Uint48;
import io.tieredcache.internal.l2.Store;
import io.tieredcache.internal.redis.Request.Response;
import io.tieredcache.internal.redis.transport.RedisErrors;
import io.tieredcache.internal.redis.transport.WireCommand;
import io.tieredcache.internal.redis.transport.WireCommand.Verb;
import io.tieredcache.internal.runtime.Alarm;
import io.tieredcache.internal.runtime.Clock;
import io.tieredcache.internal.runtime.Futures;
import io.tieredcache.internal.runtime.Text;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;

/**
 * Frees a shard's dead records and surplus backups. One node holds the claim to do that for as long
 * as it lives. It looks at the server's memory once a second, and runs the passes that its {@link
 * SweepPlanner} asks for.
 *
 * <p>A step of a pass is one round trip: {@code sweep.lua} judges the keys of one page, and a plain
 * {@code SCAN} fetches the next. Only one step is under way at a time, so nothing needs a lock.
 */
final class Sweeper {
  private static final long WATCH_MILLIS = 1_000;
  private static final int FAILURES_BEFORE_ALARM = 3;

  /** In the head of a reply, after the time. */
  private static final int CLEARED_AT = Uint48.BYTES;

  private static final int FULL_AT = CLEARED_AT + 1;

  private final Shard shard;
  private final SweepPlanner planner;
  private final Clock clock;
  private final Alarm alarm;
  private final AtomicBoolean running = new AtomicBoolean();

  /** Whether a cache was cleared since the last pass began. */
  private boolean cleared;

  private boolean full;
  private ServerInfo memory = ServerInfo.NONE;
  private long lookedAt;
  private boolean infoIsDenied;
  private int failedPasses;

  Sweeper(Shard shard, SweepPlanner planner, Clock clock, String subject) {
    this.shard = shard;
    this.planner = planner;
    this.clock = clock;
    this.alarm = new Alarm(Health.Part.REDIS_MEMORY, subject);
  }

  /** Tries to take the claim, which a poll has found free. */
  void start() {
    if (running.compareAndSet(false, true)) {
      infoIsDenied = false;
      watch();
    }
  }

  private void stop() {
    planner.interrupted();
    alarm.clear();
    running.set(false);
  }

  void report(List<Health.Problem> problems) {
    alarm.report(problems);
  }

  private void watch() {
    look(
        () -> {
          if (failedPasses > 0 || planner.isDue(clock.now(), memory, cleared, full)) {
            new Pass().step();
          } else {
            clock.after(WATCH_MILLIS, this::watch);
          }
        });
  }

  /** Renews the claim, and reads the server's memory. */
  private void look(Runnable then) {
    Request request = request(List.of(), "", SweepPlanner.KEEP_ALL);
    request.followUp = infoIsDenied ? null : () -> Verb.INFO.with("memory");
    send(
        List.of(request),
        replies -> {
          WireCommand info = replies.get(0).followUp();
          memory = info == null ? ServerInfo.NONE : ServerInfo.of(info);
          infoIsDenied = memory.equals(ServerInfo.NONE);
          lookedAt = clock.now();
          then.run();
        },
        // The polls report an outage, and start this again once the claim has lapsed.
        outage -> stop());
  }

  private Request request(List<byte[]> keys, String lockCursor, int doomedClass) {
    Request request = new Request(Script.SWEEP, shard.stateKey);
    request.keys.addAll(keys);
    request.args.add(Request.text(shard.writer));
    request.args.add(lockCursor.getBytes(UTF_8));
    request.args.add(Request.text(doomedClass));
    return request;
  }

  private void send(
      List<Request> requests, Consumer<List<Response>> onClaimed, Consumer<Throwable> onFailure) {
    List<CompletableFuture<Response>> sent = requests.stream().map(shard::sendUncounted).toList();
    Futures.all(sent)
        .thenRun(
            () -> {
              List<Response> replies = sent.stream().map(CompletableFuture::join).toList();
              for (Response reply : replies) {
                if (reply.parts().size() == 1) { // Another node has the claim.
                  stop();
                  return;
                }
                cleared |= reply.parts().get(0)[CLEARED_AT] == 1;
                full = reply.parts().get(0)[FULL_AT] == 1;
              }
              onClaimed.accept(replies);
            })
        .exceptionally(
            failure -> {
              onFailure.accept(Futures.unwrap(failure));
              return null;
            });
  }

  /** One walk over all records and locks. */
  private final class Pass {
    private final int doomedClass = planner.doomedClass();
    private final long startedAt = clock.now();
    private final NavigableMap<Integer, Long> backupBytes = new TreeMap<>();
    private ScanPage page = new ScanPage(List.of(), ScanPage.START);
    private String lockCursor = ScanPage.START;
    private boolean scanned;
    private int steps;
    private long pausedMillis;

    Pass() {
      cleared = false;
    }

    /** The first request takes the cursors along. */
    void step() {
      List<List<byte[]>> parts = Lists.partition(page.keys(), Store.MAX_BATCH);
      Request first = request(parts.isEmpty() ? List.of() : parts.get(0), lockCursor, doomedClass);
      String prefix = new String(shard.stateKey, UTF_8) + ":";
      first.followUp = scanned ? null : () -> ScanPage.command(prefix, page.cursor());
      List<Request> requests = new ArrayList<>(List.of(first));
      parts.stream().skip(1).forEach(keys -> requests.add(request(keys, "", doomedClass)));
      send(requests, this::stepped, this::failed);
    }

    private void stepped(List<Response> replies) {
      steps++;
      for (Response reply : replies) {
        for (ByteBuffer sizes = ByteBuffer.wrap(reply.parts().get(2)); sizes.hasRemaining(); ) {
          backupBytes.merge((int) sizes.getShort(), Uint48.read(sizes), Long::sum);
        }
      }
      Response first = replies.get(0);
      lockCursor = new String(first.parts().get(1), UTF_8);
      if (scanned && lockCursor.isEmpty()) {
        look(this::end);
        return;
      }
      page = scanned ? new ScanPage(List.of(), ScanPage.START) : ScanPage.of(first);
      scanned = page.isLast();
      long now = clock.now();
      long pause = planner.pauseMillis(backupBytes, memory, now);
      pausedMillis += pause;
      clock.after(pause, now - lookedAt < WATCH_MILLIS ? this::step : () -> look(this::step));
    }

    private void end() {
      failedPasses = 0;
      alarm.clear();
      long now = clock.now();
      var found =
          new SweepPlanner.Findings(
              backupBytes, startedAt, steps, now - startedAt - pausedMillis, full);
      if (planner.passEnded(found, memory, now)) {
        new Pass().step();
      } else {
        clock.after(WATCH_MILLIS, Sweeper.this::watch);
      }
    }

    private void failed(Throwable failure) {
      planner.interrupted();
      if (++failedPasses >= FAILURES_BEFORE_ALARM || RedisErrors.isRefusal(failure)) {
        alarm.raise("fails, so cleared records and old backups stay: " + Text.reasonOf(failure));
      }
      clock.after(WATCH_MILLIS, Sweeper.this::watch);
    }
  }
}
