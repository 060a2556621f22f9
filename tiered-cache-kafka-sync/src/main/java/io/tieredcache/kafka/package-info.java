/** The event bus on Kafka. Start with {@link io.tieredcache.kafka.KafkaBus}. */
@NullMarked
package io.tieredcache.kafka;

import org.jspecify.annotations.NullMarked;
