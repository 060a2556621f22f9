package io.tieredcache.internal.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.tieredcache.Health;
import io.tieredcache.internal.redis.Request.Reply;
import io.tieredcache.internal.store.Uint48;
import io.tieredcache.internal.util.Alarm;
import io.tieredcache.internal.util.Clock;
import io.tieredcache.internal.util.Futures;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;

/**
 * Frees a shard's dead records and surplus backups. One node holds the claim to do that for as long
 * as it lives. It looks at the server's memory once a second, and runs the passes that its {@link
 * SweepPlanner} asks for.
 *
 * <p>A step of a pass is one request: {@code sweep.lua} judges the keys of one page, and a plain
 * {@code SCAN} fetches the next. Only one request is under way at a time, so nothing needs a lock.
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

  void report(List<Health.Problem> problems) {
    alarm.report(problems);
  }

  private void watch() {
    send(
        askingForMemory(request(List.of(), "", SweepPlanner.KEEP_ALL)),
        reply -> {
          if (failedPasses > 0
              || planner.isDue(clock.now(), memoryOf(reply), cleared, isFull(reply))) {
            new Pass().step();
          } else {
            clock.after(WATCH_MILLIS, this::watch);
          }
        },
        // The polls report an outage, and start this again once the claim has lapsed.
        outage -> stop());
  }

  private void stop() {
    alarm.clear();
    running.set(false);
  }

  private Request request(List<byte[]> keys, String lockCursor, int doomedClass) {
    Request request = new Request(Script.SWEEP, shard.stateKey);
    request.keys.addAll(keys);
    request.args.add(Request.text(shard.writer));
    request.args.add(lockCursor.getBytes(UTF_8));
    request.args.add(Request.text(doomedClass));
    return request;
  }

  private Request askingForMemory(Request request) {
    request.followUp = infoIsDenied ? null : () -> Command.INFO.with("memory");
    return request;
  }

  private ServerInfo memoryOf(Reply reply) {
    ServerInfo memory =
        infoIsDenied ? ServerInfo.NONE : ServerInfo.of(requireNonNull(reply.followUp()));
    infoIsDenied = memory.equals(ServerInfo.NONE);
    return memory;
  }

  private static boolean isFull(Reply reply) {
    return reply.parts().get(0)[FULL_AT] == 1;
  }

  private void send(Request request, Consumer<Reply> onClaimed, Consumer<Throwable> onFailure) {
    shard
        .sendUncounted(request)
        .thenAccept(
            reply -> {
              if (reply.parts().size() == 1) { // Another node has the claim.
                planner.interrupted();
                stop();
              } else {
                cleared |= reply.parts().get(0)[CLEARED_AT] == 1;
                onClaimed.accept(reply);
              }
            })
        .exceptionally(
            failure -> {
              planner.interrupted();
              onFailure.accept(Futures.unwrap(failure));
              return null;
            });
  }

  /** One walk over all records and locks. */
  private final class Pass {
    private final SweepPlanner.Plan plan = planner.next();
    private final long startedAt = clock.now();
    private final NavigableMap<Integer, Long> backupBytes = new TreeMap<>();
    private ScanPage page = new ScanPage(List.of(), ScanPage.START);
    private String lockCursor = ScanPage.START;
    private boolean scanned;
    private boolean full;
    private int steps;

    Pass() {
      cleared = false;
    }

    void step() {
      Request request = request(page.keys(), lockCursor, plan.doomedClass());
      if (scanned) {
        askingForMemory(request);
      } else {
        String prefix = new String(shard.stateKey, UTF_8) + ":";
        request.followUp = () -> ScanPage.command(prefix, page.cursor());
      }
      send(request, this::stepped, this::failed);
    }

    private void stepped(Reply reply) {
      steps++;
      full |= isFull(reply);
      lockCursor = new String(reply.parts().get(1), UTF_8);
      for (ByteBuffer sizes = ByteBuffer.wrap(reply.parts().get(2)); sizes.hasRemaining(); ) {
        backupBytes.merge((int) sizes.getShort(), Uint48.read(sizes), Long::sum);
      }
      if (scanned && lockCursor.isEmpty()) {
        end(memoryOf(reply));
        return;
      }
      page = scanned ? new ScanPage(List.of(), ScanPage.START) : ScanPage.of(reply);
      scanned = page.isLast();
      clock.after(plan.hurried() ? 0 : SweepPlanner.STEP_PAUSE_MILLIS, this::step);
    }

    private void end(ServerInfo memory) {
      failedPasses = 0;
      alarm.clear();
      long now = clock.now();
      var findings = new SweepPlanner.Findings(backupBytes, steps, now - startedAt, full);
      if (planner.passEnded(findings, memory, now)) {
        clock.after(SweepPlanner.STEP_PAUSE_MILLIS, () -> new Pass().step());
      } else {
        clock.after(WATCH_MILLIS, Sweeper.this::watch);
      }
    }

    private void failed(Throwable failure) {
      if (++failedPasses >= FAILURES_BEFORE_ALARM || RedisErrors.isRefusal(failure)) {
        alarm.raise("fails, so cleared records and old backups stay: " + failure.getMessage());
      }
      clock.after(WATCH_MILLIS, Sweeper.this::watch);
    }
  }
}
