package io.tieredcache.internal.write;

import static org.assertj.core.api.Assertions.assertThat;

import io.tieredcache.CallOptions;
import io.tieredcache.internal.cache.CacheKey;
import io.tieredcache.internal.cache.Draft;
import io.tieredcache.internal.l2.Condition;
import io.tieredcache.spi.Change;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class RefillerTest {
  private final WriteParts parts = new WriteParts();
  private final Refiller refiller = parts.refiller;

  /** Holds "old" in L1, and holds L2's replies back from now on. */
  private void holdEntry(int hits) {
    parts.writes.put(1, "old", CallOptions::defaults).join();
    parts.l1.findValue(1).inheritHits(hits);
    parts.l2.commands.clear();
    parts.l2.gate = new CompletableFuture<>();
  }

  private void putElsewhere(String value) {
    CacheKey<Integer> key = parts.keys.of(1);
    Draft<String> draft = parts.cache.draft(key, value, null, List.of(), null);
    parts.store.execute(
        Write.storing(parts.cache, key, draft, Condition.NONE, Change.Kind.PUT).command);
    hearOfPut();
  }

  private void hearOfPut() {
    parts.applier.applyRemotePut(new Change(Change.Kind.PUT, "rows", "1"));
    refiller.send();
  }

  /** Lets the request under way through, and holds the next. */
  private void reply() {
    CompletableFuture<Void> held = parts.l2.gate;
    parts.l2.gate = new CompletableFuture<>();
    held.complete(null);
  }

  @Test
  void aHotEntryAnswersUntilItsNewValueIsRead() {
    holdEntry(10);
    putElsewhere("new");
    assertThat(parts.inL1(1)).isEqualTo("old");
    reply();
    assertThat(parts.inL1(1)).isEqualTo("new");
  }

  @Test
  void aColdEntryIsDropped() {
    holdEntry(0);
    putElsewhere("new");
    assertThat(parts.inL1(1)).isNull();
    assertThat(parts.l2.commands).isEmpty();
  }

  @Test
  void aReadFromBeforeThePutInstallsNothing() {
    holdEntry(10);
    var earlier = parts.l1.reserve(1);
    putElsewhere("new");
    assertThat(earlier.isLive()).isFalse();
  }

  @Test
  void aKeyThatKeepsChangingIsReadAgainAndNeverMissed() {
    holdEntry(10);
    putElsewhere("value 0");
    for (int read = 1; read <= 10; read++) {
      hearOfPut();
      assertThat(parts.l2.commands).hasSize(read);
      putElsewhere("value " + read);
      reply();
      assertThat(parts.inL1(1)).isIn("value " + (read - 1), "value " + read);
    }
    reply();
    assertThat(parts.inL1(1)).isEqualTo("value 10");
    assertThat(parts.l2.commands).hasSize(11);
  }

  @Test
  void anOwnPutThatRacesWithAnotherAnswersUntilL2TellsWhichWon() {
    holdEntry(10);
    CompletableFuture<Void> ownReply = parts.l2.gate;
    CompletableFuture<Void> own = parts.writes.put(1, "own", CallOptions::defaults);
    parts.l2.gate = new CompletableFuture<>();
    putElsewhere("other");

    ownReply.complete(null);
    assertThat(own).isCompleted();
    assertThat(parts.inL1(1)).isEqualTo("own");
    putElsewhere("the winner");
    reply();
    assertThat(parts.inL1(1))
        .as("a read from before the own put's reply counts for nothing")
        .isEqualTo("own");
    reply();
    assertThat(parts.inL1(1)).isEqualTo("the winner");
  }

  @Test
  void theLateReplyToAnOwnPutReplacesNoLaterOne() {
    holdEntry(10);
    CompletableFuture<Void> lateReply = parts.l2.gate;
    CacheKey<Integer> key = parts.keys.of(1);
    Draft<String> draft = parts.cache.draft(key, "earlier", null, List.of(), null);
    parts.sender.reserveAndSend(
        List.of(Write.storing(parts.cache, key, draft, Condition.NONE, Change.Kind.PUT)));
    parts.l2.gate = CompletableFuture.completedFuture(null);
    parts.writes.put(1, "later", CallOptions::defaults).join();
    parts.l2.gate = new CompletableFuture<>();
    hearOfPut();
    assertThat(parts.inL1(1)).isEqualTo("later");

    lateReply.complete(null);

    assertThat(parts.inL1(1)).isNull();
  }

  @Test
  void theEndOfARefillAlsoEndsTheReadsThatMayHoldItsEntry() {
    holdEntry(10);
    putElsewhere("new");
    var meanwhile = parts.l1.reserve(1);
    refiller.dropAll();
    assertThat(meanwhile.isLive()).isFalse();
  }

  @Test
  void anInvalidationOrASyncEndsTheRefill() {
    for (Runnable end : List.<Runnable>of(() -> parts.hearOfChange(1), refiller::dropAll)) {
      parts.l2.gate.complete(null);
      holdEntry(10);
      putElsewhere("new");
      end.run();
      assertThat(parts.inL1(1)).isNull();
      reply();
      assertThat(parts.inL1(1)).isNull();
    }
  }

  @Test
  void aRefillThatL2FailsDropsTheEntry() {
    holdEntry(10);
    parts.l2.down = true;
    hearOfPut();
    assertThat(parts.inL1(1)).isNull();
  }

  @Test
  void aCacheWithAListenerDropsTheEntryBeforeTellingIt() {
    holdEntry(10);
    List<String> seen = new ArrayList<>();
    parts.events.subscribe(event -> seen.add(parts.inL1(1)), Runnable::run);
    putElsewhere("new");
    assertThat(seen).containsOnlyNulls();
  }
}
