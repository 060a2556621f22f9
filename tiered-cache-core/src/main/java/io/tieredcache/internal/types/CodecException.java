package io.tieredcache.internal.types;

import com.google.common.base.Throwables;
import io.tieredcache.internal.runtime.Text;
import java.util.List;

/**
 * Says why a key or value cannot be cached, and what to do about it. The message reaches logs, so
 * it names classes and never data.
 */
public final class CodecException extends IllegalArgumentException {
  private static final long serialVersionUID = 1;

  public CodecException(String reason) {
    super(reason);
  }

  public static CodecException toEncode(Object value, Throwable failure, String remedy) {
    return new CodecException(
        "Cannot cache this "
            + value.getClass().getTypeName()
            + ": "
            + explain(failure, ". " + remedy));
  }

  public static CodecException toDecode(String expected, Throwable failure) {
    return new CodecException("Cannot read a stored " + expected + ": " + explain(failure, ""));
  }

  /** Another exception's message may quote the value, so only its class and origin are shown. */
  public static String explain(Throwable failure, String remedy) {
    List<Throwable> chain = Throwables.getCausalChain(failure);
    for (Throwable cause : chain) {
      if (cause instanceof CodecException || cause instanceof StackOverflowError) {
        return String.valueOf((cause instanceof CodecException ? cause : ofTooDeep()).getMessage());
      }
    }
    Throwable root = chain.get(chain.size() - 1);
    StackTraceElement[] trace = root.getStackTrace();
    return "it throws "
        + root.getClass().getName()
        + (trace.length == 0 ? "" : " at " + trace[0])
        + remedy;
  }

  public static CodecException ofAltered(Class<?> type, String remedy) {
    return new CodecException("a " + type.getTypeName() + " would come back altered. " + remedy);
  }

  public static CodecException ofTooDeep() {
    return new CodecException("its objects nest too deep, 300 levels or more. Flatten it");
  }

  public static CodecException ofUnknownClass(String name) {
    return new CodecException(
        Text.quote(name)
            + " is no part of a declared type, and this node has not stored one. To read it"
            + " nonetheless, add its package to allowPackages (allow-packages in a file), or the"
            + " class to allowClasses");
  }

  public static CodecException ofOtherShape() {
    return new CodecException("it was written by another version of one of its classes");
  }

  public static CodecException ofClosedPackage(Class<?> type) {
    return new CodecException(
        "%s does not open the package of %s. Add \"opens %s to io.tieredcache;\" to its module-info.java"
            .formatted(type.getModule(), type.getName(), type.getPackageName()));
  }

  public static CodecException ofKey(Class<?> type, String reason) {
    return new CodecException(
        type.getTypeName()
            + " cannot be a key or part of one: "
            + reason
            + ". A String, or a record of strings, numbers, enums and lists, always works");
  }
}
