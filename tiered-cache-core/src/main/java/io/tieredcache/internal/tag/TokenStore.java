package io.tieredcache.internal.tag;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.tieredcache.internal.l2.ChangeFeed;
import io.tieredcache.internal.l2.Command;
import io.tieredcache.internal.l2.Command.ClaimToken;
import io.tieredcache.internal.l2.Condition;
import io.tieredcache.internal.l2.L2;
import io.tieredcache.internal.l2.Reply;
import io.tieredcache.internal.runtime.Futures;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.BiPredicate;

/**
 * Finds or makes the tokens that keys stand for: those of tags, and those that an adapter keeps in
 * a cache of its own. Any change of such a key removes its token.
 */
public final class TokenStore {
  private final L2 l2;
  private final ChangeFeed feed;

  public TokenStore(L2 l2, ChangeFeed feed) {
    this.l2 = l2;
    this.feed = feed;
  }

  /**
   * Returns a reply for each claim. If it is done, its record holds the token.
   *
   * @param isToken judges the reply to the claim at an index. Any other record is replaced.
   * @param executor runs that test
   */
  public CompletableFuture<List<Reply>> claim(
      List<ClaimToken> claims, BiPredicate<Integer, Reply> isToken, Executor executor) {
    return claim(claims, isToken, executor, true);
  }

  private CompletableFuture<List<Reply>> claim(
      List<ClaimToken> claims,
      BiPredicate<Integer, Reply> isToken,
      Executor executor,
      boolean mayReplace) {
    return l2.execute(claims)
        .thenComposeAsync(
            found -> {
              List<Reply> replies = new ArrayList<>(found);
              List<Command> removals = new ArrayList<>(0);
              for (int i = 0; i < claims.size(); i++) {
                Reply reply = replies.get(i);
                if (reply.isDone() && reply.record() != null && !isToken.test(i, reply)) {
                  Condition same = new Condition.HasVersion(reply.record().version());
                  ClaimToken claim = claims.get(i);
                  removals.add(new Command.Remove(claim.cache(), claim.key(), same, null));
                  replies.set(i, reply.withStatus(Reply.Status.REFUSED));
                }
              }
              return removals.isEmpty() || !mayReplace
                  ? completedFuture(replies)
                  : l2.execute(removals)
                      .thenCompose(removed -> claim(claims, isToken, executor, false));
            },
            executor);
  }

  /**
   * Applies all changes that came before the claims, and tells whether it could. A token may have
   * been made after a change that a loaded value lacks. Only now is the node sure to know of that
   * change, as one that came after the load's fence. Any later change removes the token.
   */
  public CompletableFuture<Boolean> catchUpTo(List<Reply> claimed) {
    Set<Reply.Moment> moments = new HashSet<>();
    List<CompletableFuture<Void>> syncs = new ArrayList<>(1);
    for (Reply reply : claimed) {
      if (!reply.isFailed() && moments.add(reply.moment())) {
        syncs.add(feed.syncUpTo(reply));
      }
    }
    return Futures.all(syncs).handle((synced, failure) -> failure == null);
  }
}
