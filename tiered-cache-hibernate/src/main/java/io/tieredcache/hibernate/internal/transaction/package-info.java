/**
 * The protocol around a commit: fences, locks, and what a session has loaded and written. Start at
 * {@link io.tieredcache.hibernate.internal.internal.transaction.SessionState}.
 */
@NullMarked
package io.tieredcache.hibernate.internal.transaction;

import org.jspecify.annotations.NullMarked;
