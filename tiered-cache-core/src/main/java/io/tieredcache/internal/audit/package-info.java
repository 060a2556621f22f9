/**
 * Checks in production that L1 answers with the right values. Once a second the {@link
 * io.tieredcache.internal.audit.Auditor} gives each {@link
 * io.tieredcache.internal.audit.CacheAuditor} a turn, which samples entries that were hit and hands
 * them to its audits against Redis and the origin. {@code Audit} has what those share: when a
 * difference counts as stale, and what happens then. All of it runs on one worker, which may block.
 */
@NullMarked
package io.tieredcache.internal.audit;

import org.jspecify.annotations.NullMarked;
