package io.tieredcache.internal.inspect;

import com.google.common.base.Utf8;
import io.tieredcache.StoreException;
import io.tieredcache.internal.l2.Command;
import io.tieredcache.internal.l2.L2;
import io.tieredcache.internal.l2.Reply;
import io.tieredcache.internal.runtime.Checks;
import io.tieredcache.internal.runtime.Futures;
import io.tieredcache.internal.runtime.Text;
import io.tieredcache.internal.sync.LocalState;
import io.tieredcache.spi.Change;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Checks and runs the invalidations that an operator has typed, which name a key by its text. */
public final class Invalidations {
  private Invalidations() {}

  /** Without a key, the change clears the cache. */
  public static Change ofKey(String cache, @Nullable String keyText) {
    Checks.name("The cache's name", cache);
    boolean isReserved = cache.equals(L2.INTERNAL_CACHE) || cache.equals(Change.TAG_CACHE);
    Checks.that(!isReserved, "The cache", "one of the application's", Text.quote(cache));
    if (keyText != null) {
      String rule = "at most " + Change.MAX_KEY_BYTES + " bytes long, or else its digest";
      Checks.that(fits(keyText), "A key's text", rule, Text.quote(keyText));
    }
    return new Change(Change.Kind.INVALIDATE, cache, keyText);
  }

  public static Change ofTag(String tag) {
    Checks.tag(tag);
    return new Change(Change.Kind.INVALIDATE, Change.TAG_CACHE, tag);
  }

  /** Runs one on a node, in each spelling that its key may have, and waits for it. */
  public static void run(Change typed, L2 l2, LocalState local) {
    List<Change> changes = local.spellingsOf(typed);
    List<Reply> replies =
        Futures.await(
            l2.execute(
                changes.stream().map(Command::of).toList(),
                (index, reply) -> local.apply(List.of(changes.get(index)), true)));
    Optional<StoreException> failure =
        replies.stream().map(Reply::failure).filter(Objects::nonNull).findFirst();
    if (failure.isPresent()) {
      CompletableFuture<Void> recorded = l2.recordElsewhere(changes, failure.get());
      // L1 is dropped last, so that a read which then misses knows that L2 is behind for this key.
      local.apply(changes, true);
      Futures.await(recorded);
    }
  }

  private static boolean fits(String keyText) {
    return Utf8.encodedLength(keyText) <= Change.MAX_KEY_BYTES;
  }
}
