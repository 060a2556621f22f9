/** Statistics, the live configuration, and their JMX beans. */
@NullMarked
package io.tieredcache.jcache.internal.management;

import org.jspecify.annotations.NullMarked;
