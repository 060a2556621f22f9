package io.tieredcache.internal.redis.transport;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.tieredcache.internal.redis.transport.WireCommand.Verb;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.ObjIntConsumer;
import org.jspecify.annotations.Nullable;
import org.redisson.Redisson;
import org.redisson.client.RedisClient;
import org.redisson.client.RedisConnection;
import org.redisson.client.RedisRedirectException;
import org.redisson.client.handler.CommandEncoder;
import org.redisson.client.protocol.CommandsData;
import org.redisson.config.BaseConfig;
import org.redisson.config.ClusterServersConfig;
import org.redisson.config.Config;
import org.redisson.config.ConstantDelay;
import org.redisson.connection.ClientConnectionsEntry;
import org.redisson.connection.ConnectionManager;
import org.redisson.connection.MasterSlaveConnectionManager;
import org.redisson.connection.MasterSlaveEntry;
import org.redisson.connection.ServiceManager;
import org.redisson.misc.RedisURI;

/**
 * What differs between the supported versions of Redisson. No other class may use API that 3.27
 * lacks.
 */
final class RedissonVersions {
  private static final boolean HAS_CREDENTIALS_IN_CONFIG = declares(Config.class, "setPassword");
  private static final boolean HAS_RECONNECTION_DELAY =
      declares(BaseConfig.class, "setReconnectionDelay");

  private static final boolean STARTS_CLUSTER_LAZILY =
      declares(ClusterServersConfig.class, "setShardedSubscriptionMode");

  private RedissonVersions() {}

  /** Fails the start if Redisson has changed what this package uses beyond its public API. */
  static void checkInternals() {
    try {
      Internals.link();
    } catch (LinkageError e) {
      throw new IllegalStateException(
          "Tiered Cache does not work with this version of org.redisson:redisson, which lacks "
              + e.getMessage()
              + ". Choose a tested version in the application's build.",
          e);
    }
  }

  /**
   * Redisson 4 moved the credentials from the servers to the config, and warns of the old place.
   */
  @SuppressWarnings("deprecation")
  static void setCredentials(
      Config config, BaseConfig<?> servers, @Nullable String user, String password) {
    if (HAS_CREDENTIALS_IN_CONFIG) {
      config.setUsername(user).setPassword(password);
    } else {
      servers.setUsername(user);
      servers.setPassword(password);
    }
  }

  /** Does nothing on a version whose back-off is fixed. It concerns only Redisson's own sockets. */
  static void setReconnectionDelay(BaseConfig<?> servers, Duration delay) {
    if (HAS_RECONNECTION_DELAY) {
      ReconnectionDelay.set(servers, delay);
    }
  }

  /** Copies the credentials, TLS settings and timeouts, of which each version has other ones. */
  static void copyCommonSettings(BaseConfig<?> from, BaseConfig<?> to) {
    try {
      for (Field field : BaseConfig.class.getDeclaredFields()) {
        if (!Modifier.isStatic(field.getModifiers())) {
          field.setAccessible(true);
          field.set(to, field.get(from));
        }
      }
    } catch (IllegalAccessException e) {
      throw new IllegalStateException("Redisson's settings cannot be copied", e);
    }
  }

  /**
   * Starts a lazy cluster client of a version that cannot do so itself. Its start asks for the
   * servers, which waits for the start. So this marks the start as done before it begins.
   */
  static void startIfItWouldDeadlock(ConnectionManager servers) {
    Config config = servers.getServiceManager().getCfg();
    if (STARTS_CLUSTER_LAZILY || !config.isClusterConfig() || !config.isLazyInitialization()) {
      return;
    }
    AtomicReference<CompletableFuture<Void>> start = lazyStartOf(servers);
    CompletableFuture<Void> earlier = start.get();
    if ((earlier == null || earlier.isCompletedExceptionally())
        && start.compareAndSet(earlier, CompletableFuture.completedFuture(null))) {
      try {
        servers.connect();
      } catch (RuntimeException e) {
        start.set(CompletableFuture.failedFuture(e));
        throw e;
      }
    }
  }

  @SuppressWarnings("unchecked") // That is the field's type in the versions concerned.
  private static AtomicReference<CompletableFuture<Void>> lazyStartOf(ConnectionManager servers) {
    try {
      Field field = MasterSlaveConnectionManager.class.getDeclaredField("lazyConnectLatch");
      field.setAccessible(true);
      return (AtomicReference<CompletableFuture<Void>>) field.get(servers);
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException("This Redisson cannot start a cluster client lazily", e);
    }
  }

  private static boolean declares(Class<?> type, String method) {
    return Arrays.stream(type.getMethods()).map(Method::getName).anyMatch(method::equals);
  }

  /** A class of its own, because the verifier loads the types that a class passes as arguments. */
  private static final class ReconnectionDelay {
    static void set(BaseConfig<?> servers, Duration delay) {
      servers.setReconnectionDelay(new ConstantDelay(delay));
    }
  }

  /** The JVM resolves a method reference when it first evaluates it, without calling the method. */
  private static final class Internals {
    @CanIgnoreReturnValue
    static List<Object> link() {
      return List.of(
          new CommandsData(
              new CompletableFuture<>(), List.of(Verb.ASKING.with().data), false, false),
          new MessageFilter.Framer(),
          CommandEncoder.class,
          (Consumer<Redisson>) Redisson::getCommandExecutor,
          (Consumer<RedisClient>) RedisClient::connectAsync,
          (Consumer<RedisConnection>) RedisConnection::incUsage,
          (Consumer<RedisConnection>) RedisConnection::decUsage,
          (BiConsumer<RedisConnection, CommandsData>) RedisConnection::send,
          (ObjIntConsumer<ConnectionManager>) ConnectionManager::getWriteEntry,
          (BiConsumer<ConnectionManager, RedisURI>) ConnectionManager::getEntry,
          (BiConsumer<ServiceManager, RedisURI>) ServiceManager::resolveIP,
          (BiConsumer<MasterSlaveEntry, RedisURI>) MasterSlaveEntry::getEntry,
          (Consumer<ClientConnectionsEntry>) ClientConnectionsEntry::getClient,
          (Consumer<RedisRedirectException>) RedisRedirectException::getUrl);
    }
  }
}
