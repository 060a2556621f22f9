/**
 * Real Redis and Kafka servers for tests, and ways to break them. Everything listens on 127.0.0.1
 * only, and every process and file is gone once the JVM that asked for it has ended.
 */
@NullMarked
package io.tieredcache.testkit;

import org.jspecify.annotations.NullMarked;
