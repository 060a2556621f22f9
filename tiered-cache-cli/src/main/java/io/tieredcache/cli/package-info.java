/**
 * The command-line tool. {@link io.tieredcache.cli.Main} parses the arguments, and each command has
 * a class. The work is done by the core, which gives the tool a connection that is no node.
 */
@NullMarked
package io.tieredcache.cli;

import org.jspecify.annotations.NullMarked;
