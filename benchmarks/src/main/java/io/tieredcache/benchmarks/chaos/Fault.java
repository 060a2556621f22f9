package io.tieredcache.benchmarks.chaos;

import java.util.function.Consumer;

/** A kind of fault. Its script breaks something, notes that in the history, and repairs it. */
record Fault(String name, Consumer<Incident> script) {}
