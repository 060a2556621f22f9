package io.tieredcache.adapter;

import io.tieredcache.internal.runtime.Text;

/** Lets an adapter show users' text as the engine does. */
public final class Messages {
  private Messages() {}

  /** Quotes a name or value, shortened and masked so that it cannot forge a log line. */
  public static String quote(String text) {
    return Text.quote(text);
  }
}
