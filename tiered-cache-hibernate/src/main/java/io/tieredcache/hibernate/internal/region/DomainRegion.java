package io.tieredcache.hibernate.internal.region;

import com.google.common.base.Suppliers;
import io.tieredcache.hibernate.internal.transaction.SessionSupport;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Supplier;
import org.hibernate.cache.cfg.spi.DomainDataRegionConfig;
import org.hibernate.cache.spi.DomainDataRegion;
import org.hibernate.cache.spi.RegionFactory;
import org.hibernate.cache.spi.access.CollectionDataAccess;
import org.hibernate.cache.spi.access.EntityDataAccess;
import org.hibernate.cache.spi.access.NaturalIdDataAccess;
import org.hibernate.metamodel.model.domain.NavigableRole;

/** A region of entities, collections and natural ids. */
public final class DomainRegion extends TieredRegion<Object> implements DomainDataRegion {
  private final Map<NavigableRole, EntityAccess> entities = new HashMap<>();
  private final Map<NavigableRole, CollectionAccess> collections = new HashMap<>();
  private final Map<NavigableRole, NaturalIdAccess> naturalIds = new HashMap<>();
  private final Supplier<RowStore> entries;

  public DomainRegion(
      DomainDataRegionConfig config,
      RegionFactory factory,
      SessionSupport sessions,
      RegionStoreFactory stores,
      Supplier<UnitMapping> mapping) {
    super(
        config.getRegionName(),
        factory,
        sessions.locks,
        () -> stores.open(factory.qualify(config.getRegionName()), Object.class, mapping.get()));
    entries = Suppliers.memoize(() -> new RowStore(store(), stores::newToken));
    for (var each : config.getEntityCaching()) {
      entities.put(each.getNavigableRole(), new EntityAccess(this, each, sessions, mapping));
    }
    for (var each : config.getCollectionCaching()) {
      collections.put(each.getNavigableRole(), new CollectionAccess(this, each, sessions, mapping));
    }
    for (var each : config.getNaturalIdCaching()) {
      naturalIds.put(each.getNavigableRole(), new NaturalIdAccess(this, each, sessions, mapping));
    }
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
