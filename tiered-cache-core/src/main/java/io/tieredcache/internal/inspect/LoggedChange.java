package io.tieredcache.internal.inspect;

import static io.tieredcache.internal.runtime.Text.quote;

import com.google.common.base.Ascii;
import io.tieredcache.KeyReport.PastChange;
import io.tieredcache.KeyReport.Scope;
import io.tieredcache.internal.l2.L2Reader.Logged;
import io.tieredcache.spi.Change;
import io.tieredcache.spi.Change.Kind;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A change in the log, with the name of the node that made it. */
record LoggedChange(
    int shard,
    long number,
    Kind kind,
    Scope scope,
    @Nullable String cache,
    @Nullable String key,
    String node)
    implements PastChange {

  static LoggedChange of(int shard, Logged entry, Change change, NodeDirectory nodes) {
    boolean isTag = change.key() != null && change.cache().equals(Change.TAG_CACHE);
    Scope scope =
        entry.isSummary()
            ? Scope.SOME_KEYS
            : change.key() == null ? Scope.CACHE : isTag ? Scope.TAG : Scope.KEY;
    // An unlock that was imported from another site looks the same as a lock's expiry.
    String nobody = change.kind() == Kind.UNLOCK ? "bus or timeout" : "bus";
    return new LoggedChange(
        shard,
        entry.number(),
        change.kind(),
        scope,
        isTag ? null : change.cache(),
        change.key(),
        entry.writer() == 0 ? nobody : nodes.nameOf(entry.writer()));
  }

  @Override
  public Map<String, Object> toMap() {
    return ReportMaps.of(this);
  }

  @Override
  public String toString() {
    String verb = Ascii.toLowerCase(kind.name());
    String cacheName = quote(String.valueOf(cache));
    String what =
        switch (scope) {
          case KEY -> verb + " " + cacheName + " " + quote(String.valueOf(key));
          case TAG -> verb + " tag " + quote(String.valueOf(key));
          case CACHE -> (kind == Kind.INVALIDATE ? "clear" : verb) + " " + cacheName;
          case SOME_KEYS -> "change some keys of " + cacheName;
        };
    return "#" + number + " " + what + " by " + quote(node);
  }
}
