package io.tieredcache.internal.tag;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.tieredcache.adapter.Fence;
import io.tieredcache.internal.format.Body;
import io.tieredcache.internal.format.StoredRecord;
import io.tieredcache.internal.format.TagSection;
import io.tieredcache.internal.format.TagToken;
import io.tieredcache.internal.l2.Command;
import io.tieredcache.internal.l2.Command.GetOrLease;
import io.tieredcache.internal.l2.Condition;
import io.tieredcache.internal.l2.ForwardingL2;
import io.tieredcache.internal.l2.L2;
import io.tieredcache.internal.l2.Reply;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * An L2 in which a record is missing once one of its tags has lost its token. Every read of the
 * engine passes through here, so none has to know of tokens.
 */
public final class TagCheckingL2 extends ForwardingL2 {
  private final TagUsage usage;

  public TagCheckingL2(L2 l2, TagUsage usage) {
    super(l2);
    this.usage = usage;
  }

  @Override
  public CompletableFuture<List<Reply>> execute(List<? extends Command> commands, L1Effect effect) {
    if (!anyIsRead(commands)) {
      return l2.execute(commands, effect);
    }
    Fence sentAt = usage.fence();
    CompletableFuture<List<Reply>> replies = l2.execute(commands, effect);
    return replies.thenCompose(
        found -> needCheck(commands, found) ? new Check(commands, found, sentAt).start() : replies);
  }

  private static boolean anyIsRead(List<? extends Command> commands) {
    for (int i = 0; i < commands.size(); i++) {
      if (isRead(commands.get(i))) {
        return true;
      }
    }
    return false;
  }

  private static boolean isRead(Command command) {
    return command instanceof Command.Get
        || command instanceof GetOrLease
        || command.condition() instanceof Condition.FitsReply;
  }

  private boolean needCheck(List<? extends Command> commands, List<Reply> replies) {
    for (int i = 0; i < replies.size(); i++) {
      StoredRecord record = replies.get(i).record();
      if (record != null && (Body.isTagged(record) || lacksTags(commands.get(i), record))) {
        return true;
      }
    }
    return false;
  }

  /** A node that does not tag the cache's values has stored this one, so no tag would end it. */
  private boolean lacksTags(Command read, StoredRecord record) {
    return Body.isUntaggedValue(record) && usage.tagsEveryValue(read.cache());
  }

  /** The replies to some reads, on their way from what L2 holds to what counts. */
  private final class Check {
    private final List<? extends Command> commands;
    private final List<Reply> replies;
    private final Fence sentAt;
    private final Map<Integer, TagSection> sections = new LinkedHashMap<>();

    /** The replies to the reads of those tokens that did not come with the records. */
    private final Map<String, Reply> fetched = new HashMap<>();

    /** The reads that would have got a lease if L2 had known that their record is missing. */
    private final Map<Integer, GetOrLease> toLease = new LinkedHashMap<>();

    Check(List<? extends Command> commands, List<Reply> replies, Fence sentAt) {
      this.commands = commands;
      this.replies = new ArrayList<>(replies);
      this.sentAt = sentAt;
    }

    CompletableFuture<List<Reply>> start() {
      Set<String> unknown = new LinkedHashSet<>();
      for (int i = 0; i < replies.size(); i++) {
        StoredRecord record = isRead(commands.get(i)) ? replies.get(i).record() : null;
        TagSection section = record == null ? null : TagSection.of(record);
        if (section != null) {
          usage.add(commands.get(i).cache(), false);
          sections.put(i, section);
          for (String tag : section.names()) {
            if (!cameAlong(i, tag)) {
              unknown.add(tag);
            }
          }
        } else if (record != null && lacksTags(commands.get(i), record)) {
          hide(i);
        }
      }
      // Without a fence from before the records were read, all tokens are read after this one.
      Fence since = sentAt.isNone() ? usage.fence() : sentAt;
      return unknown.isEmpty() ? judge(since) : fetch(unknown).thenCompose(done -> judge(since));
    }

    private boolean cameAlong(int index, String tag) {
      return !sentAt.isNone() && replies.get(index).tokens().containsKey(tag);
    }

    private CompletableFuture<Void> fetch(Set<String> tags) {
      List<Command.Get> gets = tags.stream().map(tag -> new Command.Get(TAG_CACHE, tag)).toList();
      return l2.execute(gets)
          .thenAccept(
              found -> {
                for (int i = 0; i < gets.size(); i++) {
                  fetched.put(gets.get(i).key(), found.get(i));
                }
              });
    }

    private CompletableFuture<List<Reply>> judge(Fence since) {
      sections.forEach((index, section) -> judge(index, section, since));
      if (toLease.isEmpty()) {
        return completedFuture(replies);
      }
      return execute(List.copyOf(toLease.values()))
          .thenApply(
              leased -> {
                var each = leased.iterator();
                toLease.keySet().forEach(index -> replies.set(index, each.next()));
                return replies;
              });
    }

    private void judge(int index, TagSection section, Fence since) {
      Reply reply = replies.get(index);
      Reply failure = null;
      for (int i = 0; i < section.names().size(); i++) {
        String tag = section.names().get(i);
        Reply read = cameAlong(index, tag) ? null : requireNonNull(fetched.get(tag));
        if (read != null && read.isFailed()) {
          failure = read;
        } else if (section.token(i) != tokenOf(tag, reply, read)) {
          hide(index);
          return;
        }
      }
      if (failure != null && reply.isLeased()) {
        Command read = commands.get(index);
        l2.execute(
            new Command.ReleaseLease(read.cache(), requireNonNull(read.key()), reply.lease(), 0));
      }
      replies.set(index, failure != null ? failure : reply.withCheckedTags(section, since));
    }

    private void hide(int index) {
      Reply reply = replies.get(index);
      Reply hidden = reply.withoutBody();
      replies.set(index, hidden);
      if (commands.get(index) instanceof GetOrLease read
          && read.marginMillis() != GetOrLease.ALWAYS
          && reply.isDone()
          && !reply.isLeased()
          && read.mayLease(requireNonNull(hidden.record()), reply.storeTime())) {
        toLease.put(index, read.whateverItsAge());
      }
    }
  }

  private static long tokenOf(String tag, Reply ofRecord, @Nullable Reply ofToken) {
    return ofToken != null
        ? TagToken.of(ofToken.record())
        : requireNonNull(ofRecord.tokens().get(tag));
  }
}
