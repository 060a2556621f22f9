package io.tieredcache.internal.sync.simulation;

import com.google.common.primitives.Longs;
import io.tieredcache.internal.l2.Command;
import io.tieredcache.internal.l2.Command.ClaimToken;
import io.tieredcache.internal.l2.Reply;
import io.tieredcache.internal.sync.simulation.Judge.Read;
import io.tieredcache.internal.tag.TokenStore;
import java.util.List;

/**
 * One node's reads of an entry that bears the tag, and that only the tag's changes reach. The
 * tokens come from the real {@link TokenStore}.
 *
 * <p>The entry's own record may lie on any shard, and a failover may bring any earlier one back. So
 * a read is taken to find the oldest that its site has ever stored under the tag's present token.
 */
record TaggedPage(World world, SimulatedNode node) {
  private static final String CACHE = Keys.cacheOf(Keys.TAG);
  private static final String TEXT = Keys.textOf(Keys.TAG);

  /** Answers a read that L1 could not. */
  void fetch(Read read) {
    int fence = node.l1.drops[Keys.TAG];
    node.execute(
        List.of(new Command.Get(CACHE, TEXT)),
        (i, reply) -> {},
        replies -> {
          Reply reply = replies.get(0);
          Integer stored = reply.isDone() ? node.site.pages.get(tokenIn(reply)) : null;
          if (stored != null) {
            world.judge.onRead(read, stored, node.site.server(reply.record().writtenAt()));
            node.l1.install(Keys.TAG, stored, fence);
          } else {
            int loaded = world.database.read(Keys.TAG);
            node.afterWork(() -> store(loaded, fence));
          }
        });
  }

  /** The load has learnt its tag only now, and may have missed a change that made a new token. */
  private void store(int version, int fence) {
    TokenStore tokens = new TokenStore(node.tier, node.tier);
    ClaimToken claim = new ClaimToken(CACHE, TEXT, Longs.toByteArray(world.nextId()), 0, 0, true);
    var claimed = tokens.claim(List.of(claim), (index, reply) -> true, node.jvm);
    var caughtUp = claimed.thenCompose(tokens::catchUpTo);
    node.await(
        caughtUp,
        ended -> {
          Reply reply = claimed.join().get(0);
          if (reply.isFailed()) {
            node.l1.installWithoutRedis(Keys.TAG, version, fence);
          } else if (reply.isDone() && caughtUp.join() && node.l1.drops[Keys.TAG] == fence) {
            node.site.pages.merge(tokenIn(reply), version, Math::min);
            node.l1.install(Keys.TAG, version, fence);
          }
        });
  }

  private static long tokenIn(Reply reply) {
    byte[] body = reply.record().bytes();
    return body.length == 0 ? 0 : Longs.fromByteArray(body);
  }
}
