package io.tieredcache.internal.codec;

/** Says why a key or value cannot be cached, and what to do about it. */
final class Refusal extends IllegalArgumentException {
  private static final long serialVersionUID = 1;

  Refusal(String reason) {
    super(reason);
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
