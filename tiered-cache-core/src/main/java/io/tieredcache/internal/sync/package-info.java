/**
 * Keeps a node in step with its Redis and the bus. Every change has a number, so Redis repairs what
 * the bus lost; every change is on the bus, so the bus repairs what Redis lost.
 */
@NullMarked
package io.tieredcache.internal.sync;

import org.jspecify.annotations.NullMarked;
