/** The Actuator endpoint {@code tieredcache}, which inspects and evicts. */
@NullMarked
package io.tieredcache.spring.internal.endpoint;

import org.jspecify.annotations.NullMarked;
