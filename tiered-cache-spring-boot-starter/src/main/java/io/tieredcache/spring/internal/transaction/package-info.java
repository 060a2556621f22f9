/**
 * Ties the core's transactions to Spring's, and knows how old the data can be that a method reads.
 * Start at {@code TransactionFences}.
 */
@NullMarked
package io.tieredcache.spring.internal.transaction;

import org.jspecify.annotations.NullMarked;
