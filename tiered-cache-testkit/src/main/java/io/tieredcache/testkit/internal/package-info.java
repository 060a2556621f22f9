/** Plug-ins that the kit's Kafka broker loads by name. They are no API. */
@NullMarked
package io.tieredcache.testkit.internal;

import org.jspecify.annotations.NullMarked;
