package io.tieredcache.internal.tag;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import com.google.common.collect.Maps;
import io.tieredcache.internal.format.TagSection;
import io.tieredcache.internal.format.TagToken;
import io.tieredcache.internal.l2.ChangeFeed;
import io.tieredcache.internal.l2.Command;
import io.tieredcache.internal.l2.Command.ClaimToken;
import io.tieredcache.internal.l2.Command.Put;
import io.tieredcache.internal.l2.Condition;
import io.tieredcache.internal.l2.L2;
import io.tieredcache.internal.l2.Reply;
import io.tieredcache.internal.l2.Reply.Status;
import io.tieredcache.internal.runtime.Millis;
import io.tieredcache.internal.runtime.Tokens;
import io.tieredcache.spi.Change.Kind;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Sends writes of which some bear tags. It claims their tokens first, and writes these into the
 * records. A value whose tag is locked, out of reach or changed since its fence is not stored.
 */
public final class TagStamper {
  /** A token is claimed a moment before its record is stored, and must not expire before it. */
  private static final long HEAD_START_MILLIS = 1_000;

  /**
   * After this a token counts as a backup, and so against the budget of those. Otherwise the tags
   * of entries that never expire would pile up for good.
   */
  private static final long MAX_FRESH_MILLIS = Duration.ofDays(1).toMillis();

  private final L2 l2;
  private final TokenStore tokens;

  public TagStamper(L2 l2, ChangeFeed feed) {
    this.l2 = l2;
    this.tokens = new TokenStore(l2, feed);
  }

  /**
   * Like {@link L2#execute}.
   *
   * @param taggings the tags of the puts that have any, by their index among the commands
   */
  public CompletableFuture<List<Reply>> execute(
      List<Command> commands, Map<Integer, Tagging> taggings, L2.L1Effect effect) {
    return new Call(commands, taggings, effect).start();
  }

  private final class Call {
    private final List<Command> commands;
    private final Map<Integer, Tagging> taggings;
    private final L2.L1Effect effect;
    private final Map<String, Reply> claimed = new HashMap<>();

    /** Why puts are not stored, by their index. */
    private final Map<Integer, Reply> refusals = new HashMap<>();

    Call(List<Command> commands, Map<Integer, Tagging> taggings, L2.L1Effect effect) {
      this.commands = commands;
      this.taggings = taggings;
      this.effect = effect;
    }

    CompletableFuture<List<Reply>> start() {
      List<ClaimToken> claims = claims();
      return tokens
          .claim(
              claims, (index, reply) -> TagToken.of(reply.record()) != TagToken.NONE, Runnable::run)
          .thenCompose(
              replies -> {
                for (int i = 0; i < claims.size(); i++) {
                  claimed.put(claims.get(i).key(), replies.get(i));
                }
                Map<Integer, Tagging> fenced =
                    Map.copyOf(Maps.filterValues(taggings, each -> each.isFenced().getAsBoolean()));
                return (fenced.isEmpty() ? completedFuture(true) : tokens.catchUpTo(replies))
                    .thenCompose(caughtUp -> send(fenced, caughtUp));
              });
    }

    /** Each token must last as long as the longest of the records that will bear it. */
    private List<ClaimToken> claims() {
      Map<String, long[]> lives = new LinkedHashMap<>();
      taggings.forEach(
          (index, tagging) -> {
            Put put = (Put) commands.get(index);
            for (String tag : tagging.tags().names()) {
              long[] freshAndKept = lives.computeIfAbsent(tag, unused -> new long[2]);
              freshAndKept[0] = Math.max(freshAndKept[0], put.lifeMillis());
              freshAndKept[1] = Math.max(freshAndKept[1], put.lifeMillis() + put.keepMillis());
            }
          });
      List<ClaimToken> claims = new ArrayList<>(lives.size());
      lives.forEach(
          (tag, freshAndKept) -> claims.add(claim(tag, freshAndKept[0], freshAndKept[1])));
      return claims;
    }

    private CompletableFuture<List<Reply>> send(Map<Integer, Tagging> fenced, boolean caughtUp) {
      List<Command> sent = new ArrayList<>(commands);
      taggings.forEach(
          (index, tagging) -> {
            Put put = (Put) commands.get(index);
            Reply refusal = refusalOf(tagging, fenced.containsKey(index), caughtUp);
            if (refusal == null) {
              TagSection.stamp(
                  put.body(), tagging.tags().names(), tag -> TagToken.of(claimOf(tag).record()));
            } else {
              refusals.put(index, refusal);
              sent.set(index, standInFor(put));
            }
          });
      if (refusals.isEmpty()) {
        return l2.execute(sent, effect);
      }
      return l2.execute(sent, (index, reply) -> effect.apply(index, outcomeOf(index, reply)))
          .thenApply(this::finalReplies);
    }

    private Reply claimOf(String tag) {
      return requireNonNull(claimed.get(tag));
    }

    /** Returns the claim that keeps a value from being stored, if there is one. */
    private @Nullable Reply refusalOf(Tagging tagging, boolean isFenced, boolean caughtUp) {
      List<String> names = tagging.tags().names();
      Reply refusal = null;
      for (String tag : names) {
        Reply claim = claimOf(tag);
        if (claim.status() == Status.LOCKED) {
          tagging.tags().end();
          return claim;
        }
        refusal = claim.isDone() ? refusal : claim;
      }
      boolean isOutdated =
          isFenced && !names.isEmpty() && !(caughtUp && tagging.tags().isCurrent());
      return refusal == null && isOutdated
          ? claimOf(names.get(0)).withStatus(Status.REFUSED)
          : refusal;
    }

    /** Returns the reply to a put, from that to the command which went in its place. */
    private Reply outcomeOf(int index, Reply reply) {
      Reply refusal = refusals.get(index);
      if (refusal == null || !reply.isDone()) {
        return reply;
      }
      // FULL and LOCKED imply that the condition held, and nothing has checked a fenced put's.
      boolean tellsWhy =
          !refusal.isFailed() && !(commands.get(index).condition() instanceof Condition.Unchanged);
      return reply.withStatus(tellsWhy ? refusal.status() : Status.REFUSED);
    }

    /** A put whose token was out of reach fails, unless it has invalidated its key instead. */
    private List<Reply> finalReplies(List<Reply> replies) {
      List<Reply> outcomes = new ArrayList<>(replies);
      refusals.forEach(
          (index, refusal) -> {
            Reply reply = replies.get(index);
            boolean failed = refusal.isFailed() && reply.isDone() && reply.logged() == null;
            outcomes.set(index, failed ? refusal : outcomeOf(index, reply));
          });
      return outcomes;
    }
  }

  private static ClaimToken claim(String tag, long freshMillis, long keptMillis) {
    long life = Math.min(MAX_FRESH_MILLIS, freshMillis + HEAD_START_MILLIS);
    long keep = Math.min(Millis.FOREVER, keptMillis + HEAD_START_MILLIS) - life;
    return new ClaimToken(L2.TAG_CACHE, tag, TagToken.bodyOf(Tokens.next()), life, keep, true);
  }

  /** Returns what must still happen if a put is not stored, or else a read, which does no harm. */
  private static Command standInFor(Put put) {
    Condition condition = put.condition();
    if (put.removesIfNotStored() && !(condition instanceof Condition.Unchanged)) {
      Kind loggedAs = put.loggedAs() == null ? null : Kind.INVALIDATE;
      return new Command.Remove(put.cache(), put.key(), condition, loggedAs);
    }
    return condition instanceof Condition.HoldsLease held
        ? new Command.ReleaseLease(put.cache(), put.key(), held.lease(), 0)
        : new Command.Get(put.cache(), put.key());
  }
}
