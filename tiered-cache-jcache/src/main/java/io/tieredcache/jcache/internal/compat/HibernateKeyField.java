package io.tieredcache.jcache.internal.compat;

import io.tieredcache.adapter.DerivedKeyField;
import java.lang.reflect.Field;
import java.util.Set;

/**
 * Names the derived fields of Hibernate's keys, which reach a JCache as they are. Their {@code
 * equals} compares the stored hash code too, so no experiment could tell it from real content.
 */
public final class HibernateKeyField implements DerivedKeyField {
  private static final Set<String> DERIVED = Set.of("hashCode", "requiresDeepEquals");

  @Override
  public boolean matches(Field field) {
    return field.getDeclaringClass().getName().startsWith("org.hibernate.")
        && DERIVED.contains(field.getName());
  }
}
