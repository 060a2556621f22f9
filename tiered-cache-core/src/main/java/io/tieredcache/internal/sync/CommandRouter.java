package io.tieredcache.internal.sync;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.tieredcache.internal.l2.Command;
import io.tieredcache.internal.l2.L2.L1Effect;
import io.tieredcache.internal.l2.PendingCommand;
import io.tieredcache.internal.l2.Reply;
import io.tieredcache.internal.l2.Reply.Status;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;

/** Sends each command to the gate of its shard, and collects the replies for the caller. */
final class CommandRouter {
  /** How often a command is sent again because it found its shard in another term. */
  private static final int MAX_RESENDS = 3;

  private final ShardSet shards;
  private final ChangeRecorder recorder;
  private final MissedLocks missedLocks;
  private final MemoryAlarm memory;

  CommandRouter(
      ShardSet shards, ChangeRecorder recorder, MissedLocks missedLocks, MemoryAlarm memory) {
    this.shards = shards;
    this.recorder = recorder;
    this.missedLocks = missedLocks;
    this.memory = memory;
  }

  CompletableFuture<List<Reply>> execute(List<? extends Command> commands, L1Effect effect) {
    if (commands.isEmpty()) {
      return completedFuture(List.of());
    }
    Call call = new Call(commands.size(), effect);
    List<Part> parts = new ArrayList<>(commands.size());
    for (int index = 0; index < commands.size(); index++) {
      Command command = commands.get(index);
      String key = command.key();
      if (key != null) {
        parts.add(new Part(call, index, command, shards.get(shards.indexOf(key))));
      } else {
        for (FollowedShard shard : shards.all()) {
          parts.add(new Part(call, index, command, shard));
        }
      }
    }
    call.unfinished = parts.size();
    if (parts.size() == 1 || shards.all().size() == 1) {
      parts.get(0).shard.gate().submit(parts);
    } else {
      parts.stream()
          .collect(Collectors.groupingBy(part -> part.shard.index()))
          .forEach((index, ofShard) -> shards.get(index).gate().submit(ofShard));
    }
    return call.result;
  }

  /** The replies to one {@link #execute}. */
  private static final class Call {
    final CompletableFuture<List<Reply>> result = new CompletableFuture<>();
    final L1Effect effect;
    final Reply[] replies;
    int unfinished;

    Call(int commands, L1Effect effect) {
      this.effect = effect;
      replies = new Reply[commands];
    }

    /**
     * Returns whether it was the last reply. A command on a whole cache fails if one shard does.
     */
    synchronized boolean take(int index, Reply reply) {
      if (replies[index] == null || reply.isFailed()) {
        replies[index] = reply;
      }
      return --unfinished == 0;
    }
  }

  /** One command on one shard. */
  private final class Part implements PendingCommand {
    private final Call call;
    private final int index;
    private final Command command;
    private final FollowedShard shard;
    private int resends;

    Part(Call call, int index, Command command, FollowedShard shard) {
      this.call = call;
      this.index = index;
      this.command = command;
      this.shard = shard;
    }

    @Override
    public Command command() {
      return command;
    }

    @Override
    public void applyToL1(Reply reply) {
      call.effect.apply(index, reply);
    }

    @Override
    public void complete(Reply reply) {
      if (reply.status() != Status.UNTRUSTED) {
        finish(reply);
      } else if (resends++ < MAX_RESENDS) {
        shard.gate().submitAfterRound(this);
      } else {
        finish(Reply.failed(shard.circuit().heldBack()));
      }
    }

    private void finish(Reply reply) {
      if (reply.isFailed()) {
        missedLocks.onFailedCommand(shard.index());
        recorder.recordUnknownOutcome(shard.index(), command);
      } else if (reply.status() == Status.FULL) {
        memory.onRefused();
      } else if (reply.isDone() && command instanceof Command.Put) {
        memory.onStored();
      }
      if (call.take(index, reply)) {
        call.result.complete(Arrays.asList(call.replies));
      }
    }
  }
}
