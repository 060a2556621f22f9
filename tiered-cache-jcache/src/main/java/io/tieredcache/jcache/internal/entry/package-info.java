/** Reads and changes of entries, with the loader, the writer and the expiry policy. */
@NullMarked
package io.tieredcache.jcache.internal.entry;

import org.jspecify.annotations.NullMarked;
