package io.tieredcache.adapter;

import java.lang.reflect.Field;

/**
 * A service by which an adapter tells of the fields that its framework's keys compute from their
 * other fields. A key's text leaves those out, since they may differ between JVMs. The core finds a
 * stored hash code by itself only where {@code equals} ignores it.
 */
public interface DerivedKeyField {

  /** Returns whether a field of a key class is derived. */
  boolean matches(Field field);
}
