package io.tieredcache.internal.runtime;

import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Ascii;
import com.google.common.base.CharMatcher;

/** Puts users' keys and names, and failures, into messages. */
public final class Text {
  private Text() {}

  /** Shortens the text and masks control characters, so that it cannot forge a log line. */
  public static String quote(String text) {
    return '"'
        + CharMatcher.javaIsoControl().replaceFrom(Ascii.truncate(text, 100, "..."), '?')
        + '"';
  }

  /** Returns the failure's message, or its class if it has none. */
  public static String reasonOf(Throwable failure) {
    return requireNonNullElse(failure.getMessage(), failure.getClass().getName());
  }
}
