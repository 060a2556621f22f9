package io.tieredcache.hibernate.internal;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Suppliers;
import com.google.common.collect.Maps;
import io.tieredcache.TieredCacheException;
import io.tieredcache.TieredCacheManager;
import io.tieredcache.adapter.ManagerAccess;
import io.tieredcache.config.Settings;
import io.tieredcache.hibernate.internal.query.ResultRegion;
import io.tieredcache.hibernate.internal.query.TableRegion;
import io.tieredcache.hibernate.internal.region.BulkStatementListener;
import io.tieredcache.hibernate.internal.region.DomainRegion;
import io.tieredcache.hibernate.internal.region.EntryFormat;
import io.tieredcache.hibernate.internal.region.PersistListener;
import io.tieredcache.hibernate.internal.region.RegionStoreFactory;
import io.tieredcache.hibernate.internal.region.RowWriteListener;
import io.tieredcache.hibernate.internal.region.TieredRegion;
import io.tieredcache.hibernate.internal.region.UnitMapping;
import io.tieredcache.hibernate.internal.region.UnitSubscriber;
import io.tieredcache.hibernate.internal.transaction.ForcedVersionListener;
import io.tieredcache.hibernate.internal.transaction.HibernateSettings;
import io.tieredcache.hibernate.internal.transaction.Log;
import io.tieredcache.hibernate.internal.transaction.RegionStore;
import io.tieredcache.hibernate.internal.transaction.SessionSupport;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.hibernate.SessionFactory;
import org.hibernate.SessionFactoryObserver;
import org.hibernate.boot.spi.SessionFactoryOptions;
import org.hibernate.cache.CacheException;
import org.hibernate.cache.cfg.spi.DomainDataRegionConfig;
import org.hibernate.cache.spi.RegionFactory;
import org.hibernate.engine.spi.SessionFactoryImplementor;
import org.hibernate.engine.spi.SharedSessionContractImplementor;
import org.jspecify.annotations.Nullable;

/** One persistence unit's use of the cache: its manager, settings and regions. */
public final class PersistenceUnitCache implements SessionSupport.RegionLookup {
  public static final String MANAGER = "tieredcache.hibernate.manager";
  public static final String SETTINGS = "tieredcache.hibernate.settings";
  private static final Set<String> INSTANCES = Set.of(MANAGER, SETTINGS);

  public final TieredCacheManager manager;
  public final SessionSupport sessions;

  private final RegionFactory factory;
  private final RegionStoreFactory stores;
  private final String prefix;

  private final boolean ownsManager;
  private final boolean recreatesSchema;
  private final boolean connectsAtStart;
  private final Supplier<UnitMapping> mapping;
  private final List<TieredRegion<?>> regions = new CopyOnWriteArrayList<>();
  private volatile @Nullable SessionFactoryImplementor sessionFactory;
  private volatile @Nullable TableRegion tables;
  private volatile @Nullable SessionFactoryObserver lastObserver;
  private volatile Runnable stopFollowing = () -> {};

  public PersistenceUnitCache(
      RegionFactory factory,
      EntryFormat format,
      SessionFactoryOptions boot,
      Map<String, Object> properties) {
    Settings settings = settingsOf(properties);
    HibernateSettings options = HibernateSettings.of(settings);
    String name = Objects.toString(properties.get("hibernate.persistenceUnitName"), "");
    boolean named = !name.isEmpty() && !name.equals("default");
    TieredCacheManager given = instance(properties, MANAGER, TieredCacheManager.class);
    ownsManager = given == null;
    // Units that share a manager have regions of the same name.
    prefix = requireNonNullElse(boot.getCacheRegionPrefix(), named && !ownsManager ? name : "");
    recreatesSchema = schemaActionIs("create|drop|truncate", properties);
    connectsAtStart =
        !"false"
            .equals(String.valueOf(properties.get("hibernate.boot.allow_jdbc_metadata_access")));
    manager =
        given != null
            ? given
            : settings.managerBuilder(named ? "hibernate-" + name : "hibernate").build();
    sessions =
        new SessionSupport(
            manager, options, boot, schemaActionIs("create|update", properties), this);

    mapping =
        Suppliers.memoize(
            () ->
                new UnitMapping(
                    requireNonNull(sessionFactory),
                    manager,
                    format,
                    name + '\n' + sessions.database().name()));
    stores = new RegionStoreFactory(manager, settings, options.strictReads(), format);
    this.factory = factory;
  }

  /** Returns the name of a region's cache. */
  public String qualify(String region) {
    return prefix.isEmpty() ? region : prefix + '.' + region;
  }

  private static Settings settingsOf(Map<String, Object> properties) {
    Settings given = instance(properties, SETTINGS, Settings.class);
    if (given != null) {
      return given;
    }
    ClassLoader loader =
        requireNonNullElse(
            Thread.currentThread().getContextClassLoader(),
            PersistenceUnitCache.class.getClassLoader());
    Map<?, ?> untyped = properties; // Its keys need not all be strings.
    return Settings.load(
        null, Maps.filterKeys(untyped, key -> !INSTANCES.contains(String.valueOf(key))), loader);
  }

  private static <T> @Nullable T instance(
      Map<String, Object> properties, String key, Class<T> type) {
    Object value = properties.get(key);
    if (value != null && !type.isInstance(value)) {
      throw new IllegalArgumentException(
          "%s must be a %s object, but is a %s"
              .formatted(key, type.getSimpleName(), value.getClass().getName()));
    }
    return type.cast(value);
  }

  private static boolean schemaActionIs(String verbs, Map<String, Object> properties) {
    return Stream.of(
            "hibernate.hbm2ddl.auto", "jakarta.persistence.schema-generation.database.action")
        .map(key -> String.valueOf(properties.get(key)))
        .anyMatch(action -> action.matches("(?i).*(" + verbs + ").*"));
  }

  @Override
  public @Nullable RegionStore<?> tables() {
    TableRegion region = tables;
    return region == null ? null : region.store();
  }

  @Override
  public boolean noteStatelessSql(String sql, SharedSessionContractImplementor session) {
    return sessionFactory != null && mapping.get().statelessWrites.note(sql, session);
  }

  public DomainRegion domainRegion(DomainDataRegionConfig config, SessionFactoryImplementor owner) {
    return add(new DomainRegion(config, factory, sessions, stores, mapping), owner);
  }

  public TableRegion tableRegion(String name, SessionFactoryImplementor owner) {
    TableRegion region = add(new TableRegion(name, factory, sessions.locks, stores), owner);
    tables = region;
    return region;
  }

  public ResultRegion queryRegion(String name, SessionFactoryImplementor owner) {
    boolean taken = regions.stream().anyMatch(region -> region.getName().equals(name));
    String cacheName = qualify(taken ? name + "-queries" : name);
    Supplier<RegionStore<ResultRegion.Result>> opener =
        () -> stores.open(cacheName, ResultRegion.Result.class, mapping.get());
    return add(
        new ResultRegion(name, factory, sessions.locks, opener, requireNonNull(tables), mapping),
        owner);
  }

  private synchronized <R extends TieredRegion<?>> R add(
      R region, SessionFactoryImplementor owner) {
    regions.add(region);
    // Only an observer that is added as late as a domain region runs after the schema tools.
    if (sessionFactory == null || region instanceof DomainRegion) {
      sessionFactory = owner;
      lastObserver =
          new SessionFactoryObserver() {
            @Override
            public void sessionFactoryCreated(SessionFactory created) {
              if (equals(lastObserver)) {
                BulkStatementListener.watch(owner);
                ForcedVersionListener.watch(owner);
                PersistListener.watch(owner);
                RowWriteListener.watch(owner, sessions);
                openRegions();
                followRows(owner);
              }
            }
          };
      owner.addObserver(lastObserver);
    }
    return region;
  }

  /** Finds bad settings at the start, and keeps the rows of a dropped schema from living on. */
  private void openRegions() {
    if (!connectsAtStart && !recreatesSchema) {
      return;
    }
    for (TieredRegion<?> region : regions) {
      try {
        RegionStore<?> store = region.store();
        if (recreatesSchema) {
          store.cache.clear();
        }
      } catch (IllegalArgumentException | IllegalStateException e) {
        throw new CacheException(
            "Region " + region.getName() + " cannot be created: " + e.getMessage(), e);
      } catch (TieredCacheException e) {
        Log.log.warn("Region {} will be cleared once Redis is reached", region.getName());
      }
    }
  }

  private void followRows(SessionFactoryImplementor owner) {
    ManagerAccess access = ManagerAccess.of(manager);
    if (access.followsRows()) {
      stopFollowing = access.followRows(new UnitSubscriber(owner, List.copyOf(regions), tables));
    }
  }

  public void close() {
    stopFollowing.run();
    stores.close();
    if (ownsManager) {
      manager.close();
    }
  }
}
