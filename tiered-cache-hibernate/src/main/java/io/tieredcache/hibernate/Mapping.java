package io.tieredcache.hibernate;

import io.tieredcache.TieredCacheManager;
import io.tieredcache.spi.Codecs;
import io.tieredcache.spi.ValueCodec;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.hibernate.bytecode.enhance.spi.LazyPropertyInitializer;
import org.hibernate.cache.spi.access.CollectionDataAccess;
import org.hibernate.cache.spi.entry.CollectionCacheEntry;
import org.hibernate.cache.spi.entry.ReferenceCacheEntryImpl;
import org.hibernate.cache.spi.entry.StandardCacheEntryImpl;
import org.hibernate.engine.spi.SessionFactoryImplementor;
import org.hibernate.metamodel.MappingMetamodel;
import org.hibernate.persister.entity.EntityPersister;
import org.hibernate.property.access.internal.PropertyAccessStrategyBackRefImpl;
import org.hibernate.type.AnyType;

/** What the regions take from the finished mapping: names for keys, and one codec. */
final class Mapping {
  private static final List<Class<?>> ENTRY_CLASSES =
      List.of(
          StandardCacheEntryImpl.class,
          CollectionCacheEntry.class,
          AnyType.ObjectTypeCacheEntry.class,
          LazyPropertyInitializer.UNFETCHED_PROPERTY.getClass(),
          PropertyAccessStrategyBackRefImpl.UNKNOWN.getClass(),
          Reference.class,
          Tokens.Token.class,
          TenantCopies.Copy.class,
          TenantCopies.Spelled.class,
          QueryRegion.Result.class,
          Rows.Metadata.class,
          Rows.TypeName.class);

  final Rows rows;
  final StatelessWrites statelessWrites;

  private final MappingMetamodel model;
  private final ValueCodec<Object> codec;
  private final String format;

  /** A reference entry, without its live persister. */
  record Reference(String entityName, Object entity) {}

  /**
   * Reads the mapping.
   *
   * @param origin names the persistence unit and its database
   */
  Mapping(SessionFactoryImplementor factory, TieredCacheManager manager, String origin) {
    model = factory.getMappingMetamodel();
    Shape shape = new Shape(factory);
    Set<Class<?>> classes = new HashSet<>(ENTRY_CLASSES);
    classes.addAll(shape.classes);
    codec = Codecs.values(manager, classes);
    format = "hibernate/1/" + Keys.digest(origin + '\n' + shape) + '/' + codec.format();
    rows = new Rows(codec, factory.getTypeConfiguration(), shape.types);
    statelessWrites = new StatelessWrites(model);
  }

  EntityPersister entity(String name) {
    return model.getEntityDescriptor(name);
  }

  /** Names a root entity by its table if that is enough, so that keys outlive a class's name. */
  String stableName(String rootEntity) {
    String table = tableOf(entity(rootEntity));
    List<String> sharers = new ArrayList<>();
    model.forEachEntityDescriptor(
        other -> {
          if (other.getEntityName().equals(other.getRootEntityName())
              && tableOf(other).equals(table)) {
            sharers.add(other.getEntityName());
          }
        });
    return sharers.size() == 1 && table.matches("[\\w.\"`]+") ? table : rootEntity;
  }

  private static String tableOf(EntityPersister entity) {
    return entity.getMappedTableDetails().getTableName();
  }

  String stableNameOfCollection(String role) {
    EntityPersister owner = model.getCollectionDescriptor(role).getOwnerEntityPersister();
    String root = owner.getRootEntityName();
    return role.startsWith(root + '.') ? stableName(root) + role.substring(root.length()) : role;
  }

  /** Returns the cached collections that an entity hierarchy owns. */
  List<CollectionDataAccess> collectionsOf(String rootEntity) {
    List<CollectionDataAccess> owned = new ArrayList<>();
    model.forEachCollectionDescriptor(
        collection -> {
          if (collection.hasCache()
              && collection.getOwnerEntityPersister().getRootEntityName().equals(rootEntity)) {
            owned.add(collection.getCacheAccessStrategy());
          }
        });
    return owned;
  }

  /** Returns a codec for which the records of another mapping or database are misses. */
  <V> ValueCodec<V> codec(Class<V> type) {
    return new ValueCodec<>() {
      @Override
      public byte[] encode(V value) throws Exception {
        return codec.encode(storable(value));
      }

      @Override
      public V decode(byte[] bytes, int offset, int length) throws Exception {
        return type.cast(revived(codec.decode(bytes, offset, length)));
      }

      @Override
      public String format() {
        return format;
      }
    };
  }

  private static Object storable(Object value) {
    if (value instanceof TenantCopies.Copy copy) {
      return new TenantCopies.Copy(copy.token(), storable(copy.value()));
    }
    if (value instanceof TenantCopies.Spelled spelled) {
      return new TenantCopies.Spelled(spelled.token(), storable(spelled.value()));
    }
    if (value instanceof ReferenceEntries.LocalReference local) {
      return local.state();
    }
    return value instanceof ReferenceCacheEntryImpl entry
        ? new Reference(entry.getSubclass(), entry.getReference())
        : value;
  }

  private Object revived(Object value) {
    if (value instanceof TenantCopies.Copy copy) {
      return new TenantCopies.Copy(copy.token(), revived(copy.value()));
    }
    if (value instanceof TenantCopies.Spelled spelled) {
      return new TenantCopies.Spelled(spelled.token(), revived(spelled.value()));
    }
    if (!(value instanceof Reference reference)) {
      return value;
    }
    if (!ReferenceEntries.survivesEncoding(reference.entity())) {
      throw new IllegalArgumentException(reference.entityName() + " lost its transient fields");
    }
    return new ReferenceCacheEntryImpl(reference.entity(), entity(reference.entityName()));
  }
}
