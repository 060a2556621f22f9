package io.tieredcache.hibernate.internal.compat;

import java.util.List;
import org.hibernate.bytecode.enhance.spi.LazyPropertyInitializer;
import org.hibernate.cache.spi.entry.CollectionCacheEntry;
import org.hibernate.cache.spi.entry.StandardCacheEntryImpl;
import org.hibernate.metamodel.mapping.AttributeMapping;
import org.hibernate.persister.entity.EntityPersister;
import org.hibernate.property.access.internal.PropertyAccessStrategyBackRefImpl;
import org.hibernate.type.AnyType;

/** What Hibernate has no stable accessors for in its mapping and its entries. */
public final class MappingInternals {
  /** Hibernate's own classes in the entries of entities and collections. */
  public static final List<Class<?>> ENTRY_CLASSES =
      List.of(
          StandardCacheEntryImpl.class,
          CollectionCacheEntry.class,
          AnyType.ObjectTypeCacheEntry.class,
          LazyPropertyInitializer.UNFETCHED_PROPERTY.getClass(),
          PropertyAccessStrategyBackRefImpl.UNKNOWN.getClass());

  private MappingInternals() {}

  static void check() {
    for (String flag : List.of("isDynamicInsert", "isDynamicUpdate")) {
      Compatibility.call(
          () ->
              EntityPersister.class
                  .getMethod("getEntityMetamodel")
                  .getReturnType()
                  .getMethod(flag));
    }
  }

  public static boolean insertsDynamically(EntityPersister entity) {
    return entity.getEntityMetamodel().isDynamicInsert();
  }

  public static boolean updatesDynamically(EntityPersister entity) {
    return entity.getEntityMetamodel().isDynamicUpdate();
  }

  /**
   * Hibernate adds such attributes for an id class and for the far side of a one-way collection.
   */
  public static boolean isSynthetic(AttributeMapping attribute) {
    String name = attribute.getAttributeName();
    return name.equals("_identifierMapper") || (name.startsWith("_") && name.endsWith("Backref"));
  }
}
