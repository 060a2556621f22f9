package io.tieredcache.internal.codec;

import com.google.common.base.Throwables;
import io.tieredcache.internal.runtime.Text;
import java.util.Collection;
import java.util.List;

/**
 * Says why a key or value cannot be cached, and what to do about it. The message reaches logs, so
 * it names classes and never data.
 */
final class Refusal extends IllegalArgumentException {
  private static final long serialVersionUID = 1;

  Refusal(String reason) {
    super(reason);
  }

  static IllegalArgumentException toEncode(Object value, Throwable failure, String remedy) {
    return new IllegalArgumentException(
        "Cannot cache this "
            + value.getClass().getTypeName()
            + ": "
            + explain(failure, ". " + remedy));
  }

  static IllegalArgumentException toDecode(String expected, Throwable failure) {
    return new IllegalArgumentException(
        "Cannot read a stored " + expected + ": " + explain(failure, ""));
  }

  /** Another exception's message may quote the value, so it is told by its class and place. */
  private static String explain(Throwable failure, String remedy) {
    List<Throwable> chain = Throwables.getCausalChain(failure);
    for (Throwable cause : chain) {
      if (cause instanceof Refusal || cause instanceof StackOverflowError) {
        return String.valueOf((cause instanceof Refusal ? cause : Survey.tooDeep()).getMessage());
      }
    }
    Throwable root = chain.get(chain.size() - 1);
    StackTraceElement[] trace = root.getStackTrace();
    return "it throws "
        + root.getClass().getName()
        + (trace.length == 0 ? "" : " at " + trace[0])
        + remedy;
  }

  static Refusal ofAltered(Class<?> type, String remedy) {
    return new Refusal("a " + type.getTypeName() + " would come back altered. " + remedy);
  }

  static Refusal ofCode(Class<?> type) {
    return new Refusal(
        type.getName()
            + " is a lambda or a proxy, which is code and not data. Copy its data into a record, or"
            + " make the field that holds it transient");
  }

  static Refusal ofUnserializable(Class<?> type) {
    return new Refusal(
        type.getName()
            + " is not Serializable, and its state lies inside the JDK. "
            + (Collection.class.isAssignableFrom(type)
                ? "Copy the view into a List or Set"
                : "Hold its data instead, or make the field that holds it transient"));
  }

  static Refusal ofUnknownClass(String name) {
    return new Refusal(
        Text.quote(name)
            + " is no part of a declared type, and this node has not stored one. To read it"
            + " nonetheless, add its package to allowPackages (allow-packages in a file), or the"
            + " class to allowClasses");
  }

  static Refusal ofOtherShape() {
    return new Refusal("it was written by another version of one of its classes");
  }

  static Refusal ofArrayKey(Class<?> type) {
    return ofKey(type, "arrays are compared by identity; use a List");
  }

  static Refusal ofGeneratedKey(Class<?> type) {
    return ofKey(type, "it is generated at run time, and so differs between JVMs");
  }

  static Refusal ofKey(Class<?> type, String reason) {
    return new Refusal(
        type.getTypeName()
            + " cannot be a key or part of one: "
            + reason
            + ". A String, or a record of strings, numbers, enums and lists, always works");
  }
}
