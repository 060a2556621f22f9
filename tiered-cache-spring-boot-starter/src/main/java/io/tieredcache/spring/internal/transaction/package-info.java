/**
 * Holds back what a transaction does to the caches until it commits, and knows how old the data can
 * be that a method reads. {@code Transaction}, {@code PendingChanges} and the {@code CacheStore}
 * that they change need no application context. The other classes tie them to Spring's
 * transactions.
 */
@NullMarked
package io.tieredcache.spring.internal.transaction;

import org.jspecify.annotations.NullMarked;
