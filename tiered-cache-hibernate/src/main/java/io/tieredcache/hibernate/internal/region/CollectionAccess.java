package io.tieredcache.hibernate.internal.region;

import io.tieredcache.hibernate.internal.transaction.SessionSupport;
import java.util.function.Supplier;
import org.hibernate.cache.cfg.spi.DomainDataCachingConfig;
import org.hibernate.cache.spi.access.CollectionDataAccess;
import org.hibernate.engine.spi.SessionFactoryImplementor;
import org.hibernate.persister.collection.CollectionPersister;
import org.jspecify.annotations.Nullable;

/** The collections of one role, by owner. */
final class CollectionAccess extends DataAccess implements CollectionDataAccess {

  CollectionAccess(
      DomainRegion region,
      DomainDataCachingConfig config,
      SessionSupport sessions,
      Supplier<UnitMapping> mapping) {
    super(region, config, sessions, mapping);
  }

  @Override
  String keyPrefix() {
    return mapping.get().stableNameOfCollection(role);
  }

  @Override
  @SuppressWarnings({"deprecation", "removal"}) // Hibernate's own keys use this type in both lines.
  public Object generateCacheKey(
      Object id,
      CollectionPersister persister,
      SessionFactoryImplementor factory,
      @Nullable String tenant) {
    return key(id, KeyEncoder.disassemble(id, persister.getKeyType(), factory), tenant, null);
  }
}
