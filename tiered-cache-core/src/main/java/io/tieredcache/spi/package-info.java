/**
 * What an application can implement or replace: the bus, the source of row changes, the codec of
 * values, and the clock.
 */
@NullMarked
package io.tieredcache.spi;

import org.jspecify.annotations.NullMarked;
