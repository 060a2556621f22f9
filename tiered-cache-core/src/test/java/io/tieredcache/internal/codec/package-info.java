/**
 * Tests of the packages key, value, types and fory. The golden payloads were written by version 0.1
 * and hold the names of the sample classes, so those must stay in this package.
 */
package io.tieredcache.internal.codec;
