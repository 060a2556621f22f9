/**
 * The run behind {@code ./dev chaos database}: plain SQL changes PostgreSQL, Debezium reports it,
 * and nodes that nobody else tells must end up without a stale value. Start at {@link
 * io.tieredcache.benchmarks.database.DatabaseChaos}.
 */
@NullMarked
package io.tieredcache.benchmarks.database;

import org.jspecify.annotations.NullMarked;
