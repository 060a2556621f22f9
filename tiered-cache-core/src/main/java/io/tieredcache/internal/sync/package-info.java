/**
 * Keeps a node in step with Redis and the bus. Every change has a number, so Redis repairs what the
 * bus lost. Every change is on the bus, so the bus repairs what Redis lost. DESIGN.md in this
 * folder explains the threads, locks and states.
 */
@NullMarked
package io.tieredcache.internal.sync;

import org.jspecify.annotations.NullMarked;
