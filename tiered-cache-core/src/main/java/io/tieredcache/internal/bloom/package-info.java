/** The Bloom guard: its filter, how that is seeded, and how nodes share it. */
@NullMarked
package io.tieredcache.internal.bloom;

import org.jspecify.annotations.NullMarked;
