package io.tieredcache.hibernate;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Strings;
import com.google.common.base.Suppliers;
import com.google.common.collect.Maps;
import io.tieredcache.TieredCacheException;
import io.tieredcache.TieredCacheManager;
import io.tieredcache.config.Settings;
import java.lang.ref.WeakReference;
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
import org.hibernate.engine.spi.SessionFactoryImplementor;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One persistence unit's use of the cache: its manager, settings and regions. */
final class Unit {
  static final Logger log = LoggerFactory.getLogger(TieredRegionFactory.class);

  private static final Set<String> INSTANCES =
      Set.of(TieredRegionFactory.MANAGER, TieredRegionFactory.SETTINGS);

  final TieredRegionFactory factory;
  final Settings settings;
  final Options options;
  final TieredCacheManager manager;
  final Locks locks;
  final Fences fences;
  final Keys keys;

  private final boolean ownsManager;
  private final String prefix;
  private final boolean recreatesSchema;
  private final boolean connectsAtStart;
  private final Supplier<Database> database;
  private final Supplier<Mapping> mapping;
  private final List<TieredRegion<?>> regions = new CopyOnWriteArrayList<>();

  @SuppressWarnings("ThreadLocalUsage") // Each unit has its own sessions.
  private final ThreadLocal<WeakReference<SessionState>> lastSession = new ThreadLocal<>();

  private volatile @Nullable SessionFactoryImplementor sessionFactory;
  private volatile @Nullable TableRegion tables;
  private volatile @Nullable SessionFactoryObserver lastObserver;

  Unit(TieredRegionFactory factory, SessionFactoryOptions boot, Map<String, Object> properties) {
    this.factory = factory;
    settings = settingsOf(properties);
    options = Options.of(settings);
    String name = Objects.toString(properties.get("hibernate.persistenceUnitName"), "");
    boolean named = !name.isEmpty() && !name.equals("default");
    TieredCacheManager given =
        instance(properties, TieredRegionFactory.MANAGER, TieredCacheManager.class);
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
    LostLocks lostLocks = new LostLocks(manager, options.lockTimeout());
    boolean routed =
        !options.singleDatabase().orElseGet(() -> !DataSources.mayRoute(boot.getServiceRegistry()));
    // Hibernate's schema tools have yet to run. With tenants, they see only one of the databases.
    boolean wasEmpty =
        schemaActionIs("create|update", properties)
            && !boot.isMultiTenancyEnabled()
            && !routed
            && !Database.hasTables(boot).orElse(true);
    database =
        Suppliers.memoize(
            () -> {
              Database found = Database.inspect(boot, options.database(), routed);
              lostLocks.settle(found.name(), wasEmpty && Database.hasTables(boot).orElse(false));
              return found;
            });
    mapping =
        Suppliers.memoize(
            () ->
                new Mapping(
                    requireNonNull(sessionFactory), manager, name + '\n' + database.get().name()));
    locks = new Locks(manager, options);
    fences = new Fences(manager, lostLocks, database);
    keys = new Keys(manager);
  }

  private static Settings settingsOf(Map<String, Object> properties) {
    Settings given = instance(properties, TieredRegionFactory.SETTINGS, Settings.class);
    if (given != null) {
      return given;
    }
    ClassLoader loader =
        requireNonNullElse(
            Thread.currentThread().getContextClassLoader(), Unit.class.getClassLoader());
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

  String qualify(String region) {
    return Strings.isNullOrEmpty(prefix) ? region : prefix + '.' + region;
  }

  Database database() {
    return database.get();
  }

  /** Remembers a session for the calls in which Hibernate names none. */
  void noteSessionOfThisThread(SessionState state) {
    lastSession.set(new WeakReference<>(state));
  }

  @Nullable SessionState sessionOfThisThread() {
    WeakReference<SessionState> last = lastSession.get();
    return last == null ? null : last.get();
  }

  boolean hasRegions() {
    return sessionFactory != null;
  }

  /** Available once the session factory is built, if it has regions. */
  Mapping mapping() {
    return mapping.get();
  }

  /** Returns null if the query cache is off. */
  @Nullable TableRegion tables() {
    return tables;
  }

  DomainRegion domainRegion(DomainDataRegionConfig config, SessionFactoryImplementor owner) {
    return add(new DomainRegion(this, config), owner);
  }

  TableRegion tableRegion(String name, SessionFactoryImplementor owner) {
    TableRegion region = add(new TableRegion(this, name), owner);
    tables = region;
    return region;
  }

  QueryRegion queryRegion(String name, SessionFactoryImplementor owner) {
    boolean taken = regions.stream().anyMatch(region -> region.getName().equals(name));
    String cacheName = qualify(taken ? name + "-queries" : name);
    return add(new QueryRegion(this, name, cacheName, requireNonNull(tables)), owner);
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
                BulkStatements.watch(owner);
                PersistEvents.watch(owner);
                RowEvents.watch(owner, Unit.this);
                openRegions();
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
        Store<?> store = region.store();
        if (recreatesSchema) {
          store.cache.clear();
        }
      } catch (IllegalArgumentException | IllegalStateException e) {
        throw new CacheException(
            "Region " + region.getName() + " cannot be created: " + e.getMessage(), e);
      } catch (TieredCacheException e) {
        log.warn("Region {} will be cleared once Redis is reached", region.getName());
      }
    }
  }

  void close() {
    regions.forEach(TieredRegion::destroy);
    if (ownsManager) {
      manager.close();
    }
  }
}
