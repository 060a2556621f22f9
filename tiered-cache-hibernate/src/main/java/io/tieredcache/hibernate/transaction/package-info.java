/**
 * The protocol around a commit: fences, locks, and what a session has loaded and written. Start at
 * {@link io.tieredcache.hibernate.transaction.SessionState}. Not API.
 */
@NullMarked
package io.tieredcache.hibernate.transaction;

import org.jspecify.annotations.NullMarked;
