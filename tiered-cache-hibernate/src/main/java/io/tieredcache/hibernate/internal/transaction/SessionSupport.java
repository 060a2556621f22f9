package io.tieredcache.hibernate.internal.transaction;

import com.google.common.base.Suppliers;
import io.tieredcache.TieredCacheException;
import io.tieredcache.TieredCacheManager;
import io.tieredcache.adapter.ManagerAccess;
import java.lang.ref.WeakReference;
import java.util.function.Supplier;
import org.hibernate.boot.spi.SessionFactoryOptions;
import org.hibernate.engine.spi.SharedSessionContractImplementor;
import org.jspecify.annotations.Nullable;

/** What the sessions of one persistence unit share. */
public final class SessionSupport {

  /** What a stateless session must know of the regions, since Hibernate names few of its writes. */
  public interface RegionLookup {
    /** Returns the store of the tables' tokens, or null if the query cache is off. */
    @Nullable RegionStore<?> tables();

    /** Notes the regions that a statement may change, and returns whether it writes at all. */
    boolean noteStatelessSql(String sql, SharedSessionContractImplementor session);
  }

  public final LockManager locks;
  public final FenceSource fences;
  final RegionLookup regions;

  private final TieredCacheManager manager;
  private final Supplier<Database> database;

  @SuppressWarnings("ThreadLocalUsage") // Each unit has its own sessions.
  private final ThreadLocal<WeakReference<SessionState>> lastSession = new ThreadLocal<>();

  /** Must be made before Hibernate's schema tools run, which may create the tables. */
  public SessionSupport(
      TieredCacheManager manager,
      HibernateSettings options,
      SessionFactoryOptions boot,
      boolean mayCreateTables,
      RegionLookup regions) {
    this.manager = manager;
    this.regions = regions;
    LockLossDetector lostLocks = new LockLossDetector(manager, options.lockTimeout());
    boolean routed =
        !options
            .singleDatabase()
            .orElseGet(() -> !RoutingDetector.mayRoute(boot.getServiceRegistry()));
    // With tenants or routes, the schema tools see only one of the databases.
    boolean wasEmpty =
        mayCreateTables
            && !boot.isMultiTenancyEnabled()
            && !routed
            && !Database.hasTables(boot, true);
    database =
        Suppliers.memoize(
            () -> {
              Database found = Database.inspect(boot, options.database(), routed);
              lostLocks.settle(found.name(), wasEmpty && Database.hasTables(boot, false));
              return found;
            });
    locks = new LockManager(manager, options);
    fences = new FenceSource(ManagerAccess.of(manager), lostLocks, database);
  }

  public Database database() {
    return database.get();
  }

  /** Returns whether this node now knows of every change that Redis has acknowledged. */
  public boolean catchUp() {
    try {
      manager.sync();
      return true;
    } catch (TieredCacheException | IllegalStateException unreachableOrClosed) {
      return false;
    }
  }

  /** Remembers a session for the calls in which Hibernate names none. */
  void noteSessionOfThisThread(SessionState state) {
    lastSession.set(new WeakReference<>(state));
  }

  public @Nullable SessionState sessionOfThisThread() {
    WeakReference<SessionState> last = lastSession.get();
    return last == null ? null : last.get();
  }
}
