/**
 * Lets one change end entries whose keys nobody knows. A tag is a key of a reserved cache, whose
 * record holds a random token. A tagged record lists the tokens that it was stored under, and
 * counts only while L2 still has them. Invalidating a tag is an ordinary invalidation of its key,
 * so it is numbered, carried to other sites, replayed, locked and fenced like any other. No clock
 * is compared, and a token that is lost just means "invalidated now".
 *
 * <ol>
 *   <li>{@link io.tieredcache.internal.tag.Tagger} finds the tags of a value.
 *   <li>{@link io.tieredcache.internal.tag.TagStamper} gets their tokens from the {@link
 *       io.tieredcache.internal.tag.TokenStore}, and stores the value with them.
 *   <li>{@link io.tieredcache.internal.tag.TagCheckingL2} compares them when the record is read.
 * </ol>
 *
 * <p>L1 needs no tokens, because a node hears of every change: see {@link
 * io.tieredcache.internal.l1.TagWatches}.
 */
@NullMarked
package io.tieredcache.internal.tag;

import org.jspecify.annotations.NullMarked;
