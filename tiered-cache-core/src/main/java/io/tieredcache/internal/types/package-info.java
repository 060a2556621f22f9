/**
 * What keys and values share: reflection, and the rules for which classes may be read or shared.
 */
@NullMarked
package io.tieredcache.internal.types;

import org.jspecify.annotations.NullMarked;
