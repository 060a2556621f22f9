/**
 * The parts of one cache that both the read path and the write path use: its keys, values and
 * lifetimes, the rule for when L1 may answer, its counts and its listeners.
 *
 * <p>Every call is a chain of short steps. They run on the call's {@link
 * io.tieredcache.internal.cache.Caller}, which is the blocked thread itself or the manager's pool.
 * So one implementation serves blocking and asynchronous calls, and loaders, codecs and the
 * constructors of keys never run on an I/O thread.
 */
@NullMarked
package io.tieredcache.internal.cache;

import org.jspecify.annotations.NullMarked;
