package io.tieredcache.internal.l2;

import org.jspecify.annotations.Nullable;

/** Names a record, or with a null key a whole cache. */
public record Name(String cache, @Nullable String key) {}
