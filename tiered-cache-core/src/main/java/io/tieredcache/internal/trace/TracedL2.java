package io.tieredcache.internal.trace;

import static io.tieredcache.internal.trace.CacheTrace.nameOf;

import io.tieredcache.adapter.Span;
import io.tieredcache.internal.format.StoredRecord;
import io.tieredcache.internal.l2.Command;
import io.tieredcache.internal.l2.ForwardingL2;
import io.tieredcache.internal.l2.L2;
import io.tieredcache.internal.l2.Reply;
import io.tieredcache.spi.Change;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** L2 as one cache sees it: each round trip gets a span, and each reply a debug line. */
public final class TracedL2 extends ForwardingL2 {
  private final CacheTrace trace;

  /** An L2 in this process makes no round trips. */
  private final boolean isRedis;

  public TracedL2(L2 l2, CacheTrace trace, boolean isRedis) {
    super(l2);
    this.trace = trace;
    this.isRedis = isRedis;
  }

  @Override
  public CompletableFuture<List<Reply>> execute(List<? extends Command> commands, L1Effect effect) {
    Span parent = isRedis && !commands.isEmpty() ? trace.currentSpan() : Span.NONE;
    if (parent == Span.NONE) {
      return executeAndLog(commands, effect);
    }
    return CacheTrace.roundTrip(
        parent,
        operationOf(commands.get(0)),
        commands.size(),
        () -> executeAndLog(commands, effect),
        TracedL2::failureOf);
  }

  private CompletableFuture<List<Reply>> executeAndLog(
      List<? extends Command> commands, L1Effect effect) {
    CompletableFuture<List<Reply>> answered = l2.execute(commands, effect);
    if (!trace.isLogging()) {
      return answered;
    }
    return answered.thenApply(
        replies -> {
          for (int i = 0; i < replies.size(); i++) {
            trace.log(commands.get(i).key(), describe(commands.get(i), replies.get(i)));
          }
          return replies;
        });
  }

  private static @Nullable Throwable failureOf(List<Reply> replies) {
    return replies.stream().filter(Reply::isFailed).findFirst().map(Reply::failure).orElse(null);
  }

  private static String operationOf(Command command) {
    if (isRead(command)) {
      return "get";
    } else if (command.loggedAs() != null) {
      return "change";
    }
    return command instanceof Command.Put ? "fill" : "other";
  }

  private static boolean isRead(Command command) {
    return command instanceof Command.Get || command instanceof Command.GetOrLease;
  }

  private static String describe(Command command, Reply reply) {
    if (isRead(command) && reply.isDone()) {
      String lease =
          reply.isLeased()
              ? ", and grants this node the lease"
              : reply.isLeasedByOther() ? ", and somebody else holds the lease" : "";
      return "L2 has " + describe(reply.record(), reply.storeTime()) + lease;
    }
    Change.Kind kind = command.loggedAs();
    String request =
        kind != null
            ? "the change (" + nameOf(kind) + ")"
            : command instanceof Command.Put ? "the fill" : command.getClass().getSimpleName();
    return switch (reply.status()) {
      case DONE -> "L2 took " + request;
      case REFUSED -> "L2 refused " + request + ", since the key has changed or its lease is gone";
      case LOCKED -> "L2 refused " + request + ", since the key is locked";
      case FULL -> "L2 refused " + request + ", since it is full";
      default -> "L2 did not answer " + request;
    };
  }

  private static String describe(@Nullable StoredRecord record, long now) {
    if (record == null || !record.hasBody()) {
      return "no record";
    }
    String state = now < record.freshUntil() ? "a fresh" : "an expired";
    return state + " record, " + (now - record.writtenAt()) + " ms old";
  }
}
