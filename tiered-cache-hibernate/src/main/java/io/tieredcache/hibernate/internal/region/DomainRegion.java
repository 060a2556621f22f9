package io.tieredcache.hibernate.internal.region;

import com.google.common.base.Suppliers;
import io.tieredcache.hibernate.internal.transaction.RegionStore;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import org.hibernate.cache.cfg.spi.DomainDataCachingConfig;
import org.hibernate.cache.cfg.spi.DomainDataRegionConfig;
import org.hibernate.cache.spi.DomainDataRegion;
import org.hibernate.cache.spi.access.CollectionDataAccess;
import org.hibernate.cache.spi.access.EntityDataAccess;
import org.hibernate.cache.spi.access.NaturalIdDataAccess;
import org.hibernate.metamodel.model.domain.NavigableRole;

/** A region of entities, collections and natural ids. */
public final class DomainRegion extends TieredRegion<Object> implements DomainDataRegion {
  private final Map<NavigableRole, EntityAccess> entities;
  private final Map<NavigableRole, CollectionAccess> collections;
  private final Map<NavigableRole, NaturalIdAccess> naturalIds;
  private final Supplier<RowStore> entries =
      Suppliers.memoize(() -> new RowStore(context, store()));

  public DomainRegion(RegionContext context, DomainDataRegionConfig config) {
    super(context, config.getRegionName());
    entities = accesses(config.getEntityCaching(), EntityAccess::new);
    collections = accesses(config.getCollectionCaching(), CollectionAccess::new);
    naturalIds = accesses(config.getNaturalIdCaching(), NaturalIdAccess::new);
  }

  private <A> Map<NavigableRole, A> accesses(
      List<? extends DomainDataCachingConfig> configs,
      BiFunction<DomainRegion, DomainDataCachingConfig, A> constructor) {
    Map<NavigableRole, A> accesses = new HashMap<>();
    configs.forEach(
        config -> accesses.put(config.getNavigableRole(), constructor.apply(this, config)));
    return accesses;
  }

  @Override
  protected RegionStore<Object> open() {
    return open(
        context.manager.cache(context.qualify(getName()), String.class, Object.class),
        context.mapping().codec(Object.class));
  }

  RowStore entries() {
    return entries.get();
  }

  @Override
  public EntityDataAccess getEntityDataAccess(NavigableRole role) {
    return find(entities, role);
  }

  @Override
  public CollectionDataAccess getCollectionDataAccess(NavigableRole role) {
    return find(collections, role);
  }

  @Override
  public NaturalIdDataAccess getNaturalIdDataAccess(NavigableRole role) {
    return find(naturalIds, role);
  }

  private <A> A find(Map<NavigableRole, A> accesses, NavigableRole role) {
    A access = accesses.get(role);
    if (access == null) {
      throw new IllegalArgumentException(
          "Region " + getName() + " does not cache " + role.getFullPath());
    }
    return access;
  }
}
