/**
 * Holds back what a transaction does to the caches until it commits, and knows how old the data can
 * be that a method reads. {@link io.tieredcache.spring.internal.transaction.Transaction} and its
 * pending changes need only the store. The other classes tie them to Spring's transactions.
 */
@NullMarked
package io.tieredcache.spring.internal.transaction;

import org.jspecify.annotations.NullMarked;
