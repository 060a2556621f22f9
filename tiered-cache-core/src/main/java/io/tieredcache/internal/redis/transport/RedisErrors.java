package io.tieredcache.internal.redis.transport;

import com.google.common.base.Throwables;
import io.tieredcache.StoreException;
import io.tieredcache.internal.l2.RefusedException;
import io.tieredcache.internal.runtime.Futures;
import java.util.regex.Pattern;
import org.redisson.client.RedisAskException;
import org.redisson.client.RedisRedirectException;
import org.redisson.client.RedisTryAgainException;

/**
 * Reads Redisson's exceptions. Its versions differ in their types, so this goes by Redis's text.
 */
public final class RedisErrors {
  private static final Pattern QUOTATION =
      Pattern.compile(
          "(?i)([.,]| for)? ((channel|connection|command|params|replay)[:=]|with args)");

  /** REFUSED is what open.lua answers. */
  private static final Pattern REFUSAL =
      Pattern.compile(
          "WRONGPASS|NOAUTH|NOPERM|REFUSED|without any password|DB index is out of range"
              + "|SELECT is not allowed|unknown command");

  private static final Pattern WRITE_REFUSAL =
      Pattern.compile("READONLY|NOREPLICAS|MISCONF|MASTERDOWN");

  private static final Pattern PASSING = Pattern.compile("LOADING|BUSY|CLUSTERDOWN|MASTERDOWN");

  private RedisErrors() {}

  /** Returns a failure that is fit to show. Its cause tells whether Redis refuses for good. */
  public static StoreException describe(Throwable failure) {
    if (Futures.unwrap(failure) instanceof StoreException known) {
      return known;
    }
    Throwable root = Throwables.getRootCause(failure);
    String text = textOf(root);
    if (root instanceof RefusedException || REFUSAL.matcher(text).find()) {
      return new StoreException(text, new RefusedException(text));
    }
    return new StoreException(
        root.getClass().getSimpleName() + (text.isEmpty() ? "" : ": " + text), null);
  }

  public static boolean isRefusal(Throwable failure) {
    return describe(failure).getCause() instanceof RefusedException;
  }

  /** Returns whether the server may no longer be the primary. */
  public static boolean refusesWrites(Throwable failure) {
    return WRITE_REFUSAL.matcher(textOf(Throwables.getRootCause(failure))).find();
  }

  /** Returns whether the slot is elsewhere, or on its way. */
  public static boolean isMoving(Throwable error) {
    return isRedirect(error) || error instanceof RedisTryAgainException;
  }

  /** Returns whether the same command may well succeed on this server in a moment. */
  public static boolean isPassing(Throwable failure) {
    Throwable root = Throwables.getRootCause(failure);
    return isMoving(root) || PASSING.matcher(textOf(root)).find();
  }

  public static boolean isRedirect(Throwable error) {
    return error instanceof RedisRedirectException;
  }

  /** Returns whether a redirect leads to a server that is still importing the slot. */
  public static boolean isAsk(Throwable redirect) {
    return redirect instanceof RedisAskException;
  }

  /** Redisson's messages go on to quote the command's arguments, which are users' values. */
  public static String textOf(Throwable error) {
    return error.getMessage() == null ? "" : QUOTATION.split(error.getMessage(), 2)[0];
  }
}
