package io.tieredcache.internal.inspect;

import static io.tieredcache.internal.inspect.ReportText.span;
import static io.tieredcache.internal.runtime.Text.quote;
import static java.util.stream.Collectors.joining;

import com.google.common.base.Ascii;
import io.tieredcache.KeyReport;
import io.tieredcache.internal.runtime.Text;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A key's report, and its text. */
record KeySnapshot(
    String cache,
    String key,
    @Nullable String node,
    @Nullable Copy l1,
    @Nullable Copy l2,
    @Nullable Duration leaseEndsIn,
    @Nullable Duration lockEndsIn,
    List<PastChange> history,
    long changesSearched,
    @Nullable String redisFailure)
    implements KeyReport {

  @Override
  public Map<String, Object> toMap() {
    return ReportMaps.of(this);
  }

  @Override
  public String toString() {
    List<List<String>> rows = new ArrayList<>();
    if (node != null) {
      rows.add(List.of("L1", (l1 == null ? "nothing" : l1) + " (on " + quote(node) + ")"));
    }
    if (redisFailure != null) {
      rows.add(List.of("Redis", "cannot be read: " + redisFailure));
    } else {
      rows.add(List.of("Redis", l2 == null ? "nothing" : l2.toString()));
      if (l1 != null && l2 != null && l1.version() != l2.version()) {
        rows.add(List.of("", "L1 and Redis hold different writes"));
      }
      rows.add(List.of("Lease", describeEnd(leaseEndsIn)));
      rows.add(List.of("Lock", describeEnd(lockEndsIn)));
      rows.add(List.of("Changes", history.size() + " in " + changesSearched + " log entries"));
      history.forEach(change -> rows.add(List.of("", change.toString())));
    }
    return "Key " + quote(key) + " of cache " + quote(cache) + "\n" + ReportText.table(rows);
  }

  private static String describeEnd(@Nullable Duration rest) {
    return rest == null ? "none" : "ends in " + span(rest);
  }

  record TierCopy(
      State state,
      boolean notFound,
      Duration age,
      Duration expiresIn,
      @Nullable Duration backupEndsIn,
      long version,
      List<String> tags,
      @Nullable Object value)
      implements Copy {

    @Override
    public String toString() {
      List<String> facts = new ArrayList<>();
      facts.add(Ascii.toLowerCase(state.name()) + (notFound ? " \"not found\"" : ""));
      facts.add("stored " + span(age) + " ago");
      facts.add(
          expiresIn.isNegative()
              ? "expired " + span(expiresIn.negated()) + " ago"
              : ReportText.isEndless(expiresIn)
                  ? "never expires"
                  : "expires in " + span(expiresIn));
      facts.add(
          backupEndsIn == null
              ? "no backup"
              : ReportText.isEndless(backupEndsIn)
                  ? "backup without end"
                  : "backup ends in " + span(backupEndsIn));
      if (!tags.isEmpty()) {
        facts.add("tags " + tags.stream().map(Text::quote).collect(joining(" ")));
      }
      return String.join(", ", facts);
    }
  }
}
