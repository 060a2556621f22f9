package io.tieredcache.hibernate.internal.region;

import io.tieredcache.TieredCacheManager;
import io.tieredcache.adapter.ManagerAccess;
import io.tieredcache.hibernate.internal.compat.MappingInternals;
import io.tieredcache.hibernate.internal.transaction.Digest;
import io.tieredcache.spi.ValueCodec;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.hibernate.cache.spi.access.CollectionDataAccess;
import org.hibernate.engine.spi.SessionFactoryImplementor;
import org.hibernate.metamodel.MappingMetamodel;
import org.hibernate.persister.entity.EntityPersister;
import org.hibernate.type.BasicType;
import org.hibernate.type.spi.TypeConfiguration;

/** What the regions take from the finished mapping: names for keys, and one codec. */
public final class UnitMapping {
  public final StatelessWriteDetector statelessWrites;
  public final KeyEncoder keys;
  public final TypeConfiguration typeConfiguration;

  /** The types of the mapped columns. */
  public final List<BasicType<?>> types;

  private final MappingMetamodel model;
  private final ValueCodec<Object> codec;
  private final String format;
  private final EntryFormat entries;

  /**
   * Reads the mapping.
   *
   * @param origin names the persistence unit and its database
   */
  public UnitMapping(
      SessionFactoryImplementor factory,
      TieredCacheManager manager,
      EntryFormat entries,
      String origin) {
    this.entries = entries;
    model = factory.getMappingMetamodel();
    MappingShape shape = new MappingShape(factory);
    Set<Class<?>> classes = new HashSet<>(MappingInternals.ENTRY_CLASSES);
    classes.addAll(entries.storedClasses());
    classes.addAll(shape.classes);
    codec = ManagerAccess.of(manager).valueCodec(classes);
    format = "hibernate/1/" + Digest.of(origin + '\n' + shape) + '/' + codec.format();
    typeConfiguration = factory.getTypeConfiguration();
    types = shape.types;
    keys = new KeyEncoder(manager);
    statelessWrites = new StatelessWriteDetector(model);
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
  public <V> ValueCodec<V> codec(Class<V> type) {
    return new ValueCodec<>() {
      @Override
      public byte[] encode(V value) throws Exception {
        return codec.encode(entries.toStored(value));
      }

      @Override
      public V decode(byte[] bytes, int offset, int length) throws Exception {
        return type.cast(entries.fromStored(codec.decode(bytes, offset, length), model));
      }

      @Override
      public String format() {
        return format;
      }
    };
  }
}
