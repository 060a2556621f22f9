package io.tieredcache.hibernate.internal.region;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.HashMultimap;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.SetMultimap;
import io.tieredcache.TieredCache;
import io.tieredcache.adapter.RowSubscriber;
import io.tieredcache.hibernate.internal.region.KeyColumns.Column;
import io.tieredcache.hibernate.internal.transaction.QueryTracker;
import io.tieredcache.spi.Row;
import io.tieredcache.spi.RowChange;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.hibernate.cache.spi.access.CachedDomainDataAccess;
import org.hibernate.engine.spi.SessionFactoryImplementor;
import org.hibernate.metamodel.mapping.EntityValuedModelPart;
import org.hibernate.metamodel.mapping.PluralAttributeMapping;
import org.hibernate.persister.collection.CollectionPersister;
import org.hibernate.persister.entity.EntityPersister;
import org.hibernate.persister.entity.UnionSubclassEntityPersister;
import org.hibernate.type.Type;
import org.jspecify.annotations.Nullable;

/**
 * Traces changed rows to one persistence unit's entries, by its mapping. Tables are told apart by
 * their own names alone, so namesakes in other schemas cost misses and nothing else.
 */
public final class UnitSubscriber implements RowSubscriber {

  /** Says that the entries of one role depend on a table. */
  private record Dependency(DataAccess access, KeyColumns key, String description) {}

  private final SessionFactoryImplementor factory;
  private final List<TieredRegion<?>> regions;
  private final @Nullable TieredRegion<?> tables;
  private final ListMultimap<String, Dependency> dependencies = ArrayListMultimap.create();

  /** How Hibernate spells each table in the dependencies of its queries. */
  private final SetMultimap<String, String> spellings = HashMultimap.create();

  /**
   * Reads the mapping.
   *
   * @param tables the region that ends query results, or null if the query cache is off
   */
  public UnitSubscriber(
      SessionFactoryImplementor factory,
      List<TieredRegion<?>> regions,
      @Nullable TieredRegion<?> tables) {
    this.factory = factory;
    this.regions = regions;
    this.tables = tables;
    factory.getMappingMetamodel().forEachEntityDescriptor(this::addEntity);
    factory.getMappingMetamodel().forEachCollectionDescriptor(this::addCollection);
  }

  private void addEntity(EntityPersister entity) {
    List<String> spaces = spacesOf(entity);
    spaces.forEach(table -> spellings.put(nameOf(table), table));
    if (entity.canWriteToCache()) {
      ListMultimap<String, Column> ids = ArrayListMultimap.create();
      entity.visitConstraintOrderedTables(
          (table, key) -> {
            ids.removeAll(table); // A table may be visited twice.
            key.get().accept((index, column) -> ids.put(table, Column.of(column)));
          });
      for (String table : spaces) {
        add(table, entity.getCacheAccessStrategy(), ids.get(table), entity.getIdentifierType());
      }
    }
    if (entity.hasNaturalIdentifier() && entity.hasNaturalIdCache()) {
      List<Column> columns = new ArrayList<>();
      entity
          .getNaturalIdMapping()
          .getNaturalIdAttributes()
          .forEach(
              attribute ->
                  attribute.forEachSelectable((index, each) -> columns.add(Column.of(each))));
      addWhereHeld(columns, entity, entity.getNaturalIdCacheAccessStrategy(), null);
    }
  }

  private static List<String> spacesOf(EntityPersister entity) {
    return Stream.concat(Stream.of(entity.getPropertySpaces()), Stream.of(entity.getQuerySpaces()))
        .map(String::valueOf)
        .distinct()
        .toList();
  }

  @SuppressWarnings({"deprecation", "removal"}) // The keys of collections are made by this type.
  private void addCollection(CollectionPersister collection) {
    List<String> spaces = new ArrayList<>(List.of(collection.getCollectionSpaces()));
    spaces.forEach(table -> spellings.put(nameOf(table), table));
    if (!collection.hasCache()) {
      return;
    }
    PluralAttributeMapping attribute = collection.getAttributeMapping();
    List<Column> owner = new ArrayList<>();
    attribute
        .getKeyDescriptor()
        .getKeyPart()
        .forEachSelectable((index, each) -> owner.add(Column.of(each)));
    EntityPersister element =
        attribute.getElementDescriptor() instanceof EntityValuedModelPart part
            ? part.getEntityMappingType().getEntityPersister()
            : null;
    CachedDomainDataAccess access = collection.getCacheAccessStrategy();
    List<String> traced =
        addWhereHeld(
            owner, collection.isOneToMany() ? element : null, access, collection.getKeyType());

    // The entry holds only the elements' ids, but their columns may select, order or index them.
    if (element != null
        && (collection.hasOrdering()
            || collection.hasManyToManyOrdering()
            || collection.hasIndex()
            || collection.hasWhereRestrictions()
            || element.hasWhereRestrictions()
            || element.getSoftDeleteMapping() != null)) {
      spaces.addAll(spacesOf(element));
    }
    spaces.removeAll(traced);
    spaces.forEach(table -> add(table, access, List.of(), null));
  }

  /**
   * Adds and returns the tables that hold a key's columns. If it is spread over several, none tells
   * it.
   *
   * @param entity the one whose tables hold them, if any. With a table per class, each has them
   *     all.
   */
  private List<String> addWhereHeld(
      List<Column> key,
      @Nullable EntityPersister entity,
      CachedDomainDataAccess access,
      @Nullable Type type) {
    List<String> named = key.stream().map(Column::table).distinct().toList();
    List<String> holders =
        entity instanceof UnionSubclassEntityPersister ? spacesOf(entity) : named;
    holders.forEach(table -> add(table, access, named.size() == 1 ? key : List.of(), type));
    return holders;
  }

  private void add(
      String table, CachedDomainDataAccess cached, List<Column> columns, @Nullable Type type) {
    DataAccess access = (DataAccess) cached;
    KeyColumns key = new KeyColumns(List.copyOf(columns), type, factory);
    String description = table + " key " + key + " of " + access.role;
    List<Dependency> known = dependencies.get(nameOf(table));
    // All entities of a hierarchy have one access, and share tables.
    if (known.stream()
        .noneMatch(each -> each.access.equals(access) && each.description.equals(description))) {
      known.add(new Dependency(access, key, description));
    }
  }

  private static String nameOf(String table) {
    return KeyColumns.unquoted(table.substring(table.lastIndexOf('.') + 1))
        .toLowerCase(Locale.ROOT);
  }

  @Override
  public String description() {
    return Stream.of(
            regions.stream().map(region -> region.getRegionFactory().qualify(region.getName())),
            dependencies.values().stream()
                .map(each -> each.description + " in " + each.access.region.getName()),
            spellings.values().stream())
        .map(lines -> lines.sorted().toList())
        .toList()
        .toString();
  }

  @Override
  public List<TieredCache<String, ?>> caches() {
    return regions.stream().<TieredCache<String, ?>>map(region -> region.store().cache).toList();
  }

  @Override
  public void trace(RowChange change, Outdated outdated) {
    String table = nameOf(change.table());
    dependencies.get(table).forEach(dependency -> trace(change, dependency, outdated));
    if (tables != null) {
      TieredCache<String, ?> tokens = tables.store().cache;
      // A native query may name a table that is not mapped, or none at all.
      Stream.concat(
              spellings.get(table).stream(),
              Stream.of(table, table.toUpperCase(Locale.ROOT), QueryTracker.ANY_TABLE))
          .forEach(name -> outdated.key(tokens, KeyEncoder.bounded(name)));
    }
  }

  private static void trace(RowChange change, Dependency dependency, Outdated outdated) {
    TieredCache<String, ?> cache = dependency.access.region.store().cache;
    if (change.rows().isEmpty() || dependency.key.columns().isEmpty()) {
      outdated.all(cache);
      return;
    }
    try {
      for (Row row : change.rows()) {
        Object id = dependency.key.read(row);
        if (id != null) {
          RowKey key = dependency.access.key(null, id, null, null);
          key.keysToChange().forEach(each -> outdated.key(cache, each));
        }
      }
    } catch (RuntimeException e) { // It is not logged, because its message may show a value.
      outdated.untraceable(cache, dependency.description, change);
    }
  }
}
