package io.tieredcache.internal.engine;

import static java.util.Objects.requireNonNull;

import io.tieredcache.Lookup.Source;
import io.tieredcache.internal.l1.Entry;
import io.tieredcache.internal.l2.Op;
import io.tieredcache.spi.Change;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Stores what one origin query answered, under its leases, and then ends its flights. An answer
 * that leaves no value to store still ends the older copy: "not found", an exception, a value that
 * cannot be stored, or one with a lifetime of zero.
 */
final class LeasedFill<K, V> {

  /**
   * One key's answer.
   *
   * @param endsBackup whether other nodes must hear of it, since they may hold the older copy
   */
  private record Answer<K, V>(
      Flight<K, V> flight,
      Write<K, V> write,
      @Nullable V value,
      @Nullable Failure failure,
      boolean endsBackup) {}

  private final Engine<K, V> engine;
  private final List<Answer<K, V>> answers = new ArrayList<>();

  LeasedFill(Engine<K, V> engine) {
    this.engine = engine;
  }

  void addValue(Flight<K, V> flight, @Nullable V value) {
    add(flight, engine.draftOfResult(flight.key, value, flight.hits), value, null);
  }

  void addFailure(Flight<K, V> flight, Failure failure) {
    add(flight, Values.Draft.nothing(), null, failure);
  }

  private void add(
      Flight<K, V> flight, Values.Draft<V> draft, @Nullable V value, @Nullable Failure failure) {
    Write<K, V> write = Write.of(engine, flight.key, flight.text, draft);
    write.useSlot(flight.slot());
    boolean endsBackup = flight.backup != null && (value == null || draft.isNothing());
    answers.add(new Answer<>(flight, write, value, failure, endsBackup));
    engine.failingKeys.forget(flight.text);
  }

  void store() {
    List<Op> ops = new ArrayList<>(answers.size());
    for (Answer<K, V> answer : answers) {
      long lease = answer.flight().lease();
      if (lease != 0) {
        Op op = answer.write().op.onlyIf(Op.Condition.LEASE, lease);
        ops.add(op.loggedAs(answer.endsBackup() ? Change.Kind.INVALIDATE : null));
      }
    }
    engine.shared.execute(ops, this::conclude);
  }

  private void conclude() {
    List<K> untold = new ArrayList<>(0);
    for (Answer<K, V> answer : answers) {
      Op.Status status = answer.write().op.status;
      if (status == Op.Status.REFUSED || (status == Op.Status.FAILED && !storeLocally(answer))) {
        engine.counters.refusedFills.increment();
      }
      if (status == Op.Status.FAILED && answer.endsBackup()) {
        untold.add(answer.flight().key);
      }
    }
    if (!untold.isEmpty()) {
      engine.writes.invalidateNow(untold); // Nobody waits for the bus, which may be down too.
    }
    answers.forEach(this::land);
  }

  /** Without an answer from the shared tier, the slot alone fences the value, in L1 alone. */
  private boolean storeLocally(Answer<K, V> answer) {
    Flight<K, V> flight = answer.flight();
    return flight.loadsAlone
        || requireNonNull(flight.op).status == Op.Status.LOCKED
        || flight.slot().replace(answer.write().entry());
  }

  private void land(Answer<K, V> answer) {
    Entry<V> entry = answer.write().entry();
    Failure failure = answer.failure();
    answer
        .flight()
        .land(
            failure == null
                ? new Found<>(entry, Source.ORIGIN, answer.value(), null)
                : Found.failed(failure, null));
  }
}
