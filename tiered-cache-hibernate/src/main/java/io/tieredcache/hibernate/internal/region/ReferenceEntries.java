package io.tieredcache.hibernate.internal.region;

import java.lang.reflect.Modifier;
import java.util.Arrays;
import org.hibernate.cache.spi.entry.ReferenceCacheEntryImpl;
import org.hibernate.cache.spi.entry.StandardCacheEntryImpl;
import org.hibernate.engine.spi.SharedSessionContractImplementor;
import org.hibernate.persister.entity.EntityPersister;
import org.jspecify.annotations.Nullable;

/**
 * A reference entry is the entity itself. Its transient fields would not reach another node, and
 * those of an enhanced class hold what Hibernate needs to use it. Such an entity is shared only in
 * the JVM that loaded it. Other nodes get its state, from which Hibernate builds an entity as
 * usual.
 */
public final class ReferenceEntries {
  /** The entry for this JVM, and the one for Redis. */
  public record LocalReference(ReferenceCacheEntryImpl entry, StandardCacheEntryImpl state) {}

  private static final ClassValue<Boolean> HAS_TRANSIENT_FIELD =
      new ClassValue<>() {
        @Override
        protected Boolean computeValue(Class<?> type) {
          return Arrays.stream(type.getDeclaredFields())
                  .anyMatch(field -> Modifier.isTransient(field.getModifiers()))
              || (type.getSuperclass() != null && get(type.getSuperclass()));
        }
      };

  private ReferenceEntries() {}

  /** Throws for an entity that an earlier release stored without its transient fields. */
  public static ReferenceCacheEntryImpl ofDecoded(Object entity, EntityPersister persister) {
    if (!survivesEncoding(entity)) {
      throw new IllegalArgumentException(persister.getEntityName() + " lost its transient fields");
    }
    return new ReferenceCacheEntryImpl(entity, persister);
  }

  private static boolean survivesEncoding(Object entity) {
    return !HAS_TRANSIENT_FIELD.get(entity.getClass());
  }

  static Object forCache(Object value, SharedSessionContractImplementor session) {
    if (!(value instanceof ReferenceCacheEntryImpl entry)
        || survivesEncoding(entry.getReference())) {
      return value;
    }
    Object entity = entry.getReference();
    EntityPersister persister = entry.getSubclassPersister();
    Object version = persister.isVersioned() ? persister.getVersion(entity) : null;
    return new LocalReference(
        entry,
        new StandardCacheEntryImpl(
            persister.getValues(entity), persister, version, session, entity));
  }

  static @Nullable Object forHibernate(@Nullable Object value) {
    return value instanceof LocalReference local ? local.entry() : value;
  }
}
