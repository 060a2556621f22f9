package io.tieredcache.internal.value;

import static java.util.Objects.requireNonNull;

import com.google.common.reflect.TypeToken;
import io.tieredcache.internal.types.Reflection;
import org.jspecify.annotations.Nullable;

/**
 * Hibernate's lazy collections and proxies. One that its session could still load would come back
 * from the cache unable to, and looking inside it would load it. Core does not link to Hibernate,
 * so it calls the public methods by name.
 */
enum LazyAssociation {
  COLLECTION("org.hibernate.collection.spi.AbstractPersistentCollection"),
  PROXY("org.hibernate.proxy.HibernateProxy");

  private final String supertype;

  LazyAssociation(String supertype) {
    this.supertype = supertype;
  }

  static @Nullable LazyAssociation of(Class<?> type) {
    for (LazyAssociation kind : values()) {
      if (!Reflection.isJdk(type)
          && TypeToken.of(type).getTypes().rawTypes().stream()
              .anyMatch(base -> base.getName().equals(kind.supertype))) {
        return kind;
      }
    }
    return null;
  }

  /** Returns the object that is serialized for this association, or null if it is not loaded. */
  @Nullable Object loaded(Object association) {
    Object state = stateOf(association);
    if (this == COLLECTION) {
      return Boolean.TRUE.equals(call(state, "wasInitialized")) ? association : null;
    }
    return Boolean.TRUE.equals(call(state, "isUninitialized"))
        ? null
        : call(state, "getImplementation");
  }

  boolean hasSession(Object association) {
    return call(stateOf(association), "getSession") != null;
  }

  private Object stateOf(Object association) {
    return this == COLLECTION
        ? association
        : requireNonNull(call(association, "getHibernateLazyInitializer"));
  }

  private static @Nullable Object call(Object target, String method) {
    try {
      return Reflection.invoke(target.getClass().getMethod(method), target);
    } catch (NoSuchMethodException e) {
      throw new IllegalStateException(e);
    }
  }
}
