package io.tieredcache.internal.write;

import static org.assertj.core.api.Assertions.assertThat;

import io.tieredcache.CallOptions;
import io.tieredcache.internal.cache.CacheKey;
import io.tieredcache.internal.cache.Draft;
import io.tieredcache.internal.l1.Entry;
import io.tieredcache.internal.l2.Command;
import io.tieredcache.internal.l2.Condition;
import io.tieredcache.internal.l2.Place;
import io.tieredcache.spi.Change;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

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
    hearOfPut(storeElsewhere(value));
  }

  private Place storeElsewhere(String value) {
    CacheKey<Integer> key = parts.keys.of(1);
    Draft<String> draft = parts.cache.draft(key, value, null, List.of(), null);
    Command put = Write.storing(parts.cache, key, draft, Condition.NONE, Change.Kind.PUT).command;
    return parts.store.execute(put).join().moment().place();
  }

  private void hearOfPut() {
    hearOfPut(parts.store.execute(new Command.Get("rows", "1")).join().moment().place());
  }

  private void hearOfPut(Place place) {
    parts.applier.applyRemotePut(new Change(Change.Kind.PUT, "rows", "1"), place);
    refiller.send();
  }

  /** Sends an own put, and returns what lets L2 run and answer it. */
  private CompletableFuture<Void> sendOwnPut(String value) {
    CompletableFuture<Void> gate = parts.l2.gate;
    CacheKey<Integer> key = parts.keys.of(1);
    Draft<String> draft = parts.cache.draft(key, value, null, List.of(), null);
    parts.sender.reserveAndSend(
        List.of(Write.storing(parts.cache, key, draft, Condition.NONE, Change.Kind.PUT)));
    parts.l2.gate = new CompletableFuture<>();
    return gate;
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

  @ParameterizedTest
  @ValueSource(ints = {0, 10})
  void anOwnPutOutlivesAPutThatWasNumberedBeforeIt(int hits) {
    holdEntry(hits);
    CompletableFuture<Void> own = sendOwnPut("own");
    putElsewhere("other");
    reply();

    own.complete(null);

    assertThat(parts.inL1(1)).isEqualTo("own");
  }

  @Test
  void aRefillFromBeforeAnOwnPutDoesNotReplaceIt() {
    holdEntry(10);
    CompletableFuture<Void> own = sendOwnPut("own");
    putElsewhere("other");
    own.complete(null);

    storeElsewhere("what the refill finds");
    reply();

    assertThat(parts.inL1(1)).isEqualTo("own");
  }

  @Test
  void ownPutsThatOverlapLeaveTheLaterValue() {
    holdEntry(10);
    CompletableFuture<Void> first = sendOwnPut("first");
    CompletableFuture<Void> second = sendOwnPut("second");

    first.complete(null);
    assertThat(parts.inL1(1)).isEqualTo("first");
    second.complete(null);
    assertThat(parts.inL1(1)).isEqualTo("second");
  }

  @ParameterizedTest
  @CsvSource({"1, 1000", "2, 0"})
  void anOwnPutYieldsToAPutWithAHigherNumberOrOfAnotherTerm(long term, long number) {
    holdEntry(10);
    CompletableFuture<Void> own = sendOwnPut("own");
    hearOfPut(new Place(term, number));
    hearOfPut(new Place(1, 0));

    own.complete(null);

    assertThat(parts.inL1(1)).isNull();
  }

  @Test
  void anOwnPutYieldsToEveryChangeThatIsNoNumberedPut() {
    for (Runnable change : List.<Runnable>of(() -> parts.hearOfChange(1), parts.l1::dropAll)) {
      parts.l2.gate.complete(null);
      holdEntry(10);
      CompletableFuture<Void> own = sendOwnPut("own");
      putElsewhere("other");
      change.run();

      own.complete(null);

      assertThat(parts.inL1(1)).isNull();
    }
  }

  @Test
  void anOwnPutFromBeforeAClearStillEndsWhatWasReadSince() {
    holdEntry(10);
    Entry<String> old = parts.l1.findValue(1);
    CompletableFuture<Void> own = sendOwnPut("own");
    parts.l1.dropAll();
    parts.l1.reserve(1).release(old);

    own.complete(null);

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
