package io.tieredcache.benchmarks.peers;

import static com.google.common.base.Preconditions.checkState;

import com.alicp.jetcache.Cache;
import com.alicp.jetcache.CacheBuilder;
import com.alicp.jetcache.CacheGetResult;
import com.alicp.jetcache.CacheResult;
import com.alicp.jetcache.CacheResultCode;
import com.alicp.jetcache.SimpleCacheManager;
import com.alicp.jetcache.anno.CacheConsts;
import com.alicp.jetcache.anno.CacheType;
import com.alicp.jetcache.anno.KeyConvertor;
import com.alicp.jetcache.embedded.CaffeineCacheBuilder;
import com.alicp.jetcache.external.ExternalCacheBuilder;
import com.alicp.jetcache.redis.RedisCacheBuilder;
import com.alicp.jetcache.redis.lettuce.JetCacheCodec;
import com.alicp.jetcache.redis.lettuce.RedisLettuceCacheBuilder;
import com.alicp.jetcache.support.Kryo5ValueDecoder;
import com.alicp.jetcache.support.Kryo5ValueEncoder;
import com.alicp.jetcache.template.CacheBuilderTemplate;
import com.alicp.jetcache.template.NotifyMonitorInstaller;
import com.alicp.jetcache.template.QuickConfig;
import io.lettuce.core.RedisClient;
import java.net.URI;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.JedisPool;
import redis.clients.jedis.JedisPoolConfig;

/**
 * JetCache at its best: both tiers, local caches kept in step, penetration protection, keys left as
 * they are, and Kryo 5 for values.
 */
final class JetCacheNode implements Node {
  /** More than any row has callers, so that none waits for a connection. */
  private static final int JEDIS_CONNECTIONS = 128;

  private final SimpleCacheManager manager = new SimpleCacheManager();
  private final Runnable disconnect;

  private JetCacheNode(ExternalCacheBuilder<?> remote, String namespace, Runnable disconnect) {
    this.disconnect = disconnect;
    CacheResult.setDefaultTimeout(Servers.REDIS_TIMEOUT);
    remote.setKeyPrefix(namespace + ":");
    remote.setBroadcastChannel(namespace);
    remote.setValueEncoder(Kryo5ValueEncoder.INSTANCE);
    remote.setValueDecoder(Kryo5ValueDecoder.INSTANCE);
    Map<String, CacheBuilder> locals =
        Map.of(CacheConsts.DEFAULT_AREA, CaffeineCacheBuilder.createCaffeineCacheBuilder());
    Map<String, CacheBuilder> remotes = Map.of(CacheConsts.DEFAULT_AREA, remote);
    @SuppressWarnings("unchecked") // the constructor takes an array of maps
    CacheBuilderTemplate template = new CacheBuilderTemplate(true, locals, remotes);
    template.getCacheMonitorInstallers().add(new NotifyMonitorInstaller(area -> remote));
    manager.setCacheBuilderTemplate(template);
  }

  static Node onJedis(String uri, String namespace) {
    JedisPoolConfig limits = new JedisPoolConfig();
    limits.setMaxTotal(JEDIS_CONNECTIONS);
    limits.setMaxIdle(JEDIS_CONNECTIONS);
    JedisPool pool = new JedisPool(limits, URI.create(uri));
    return new JetCacheNode(
        RedisCacheBuilder.createRedisCacheBuilder().jedisPool(pool), namespace, pool::close);
  }

  @SuppressWarnings("unchecked") // JetCache's codec is a raw type
  static Node onLettuce(String uri, String namespace) {
    RedisClient client = RedisClient.create(uri);
    return new JetCacheNode(
        RedisLettuceCacheBuilder.createRedisLettuceCacheBuilder()
            .redisClient(client)
            .pubSubConnection(client.connectPubSub(new JetCacheCodec())),
        namespace,
        () -> client.shutdown(Duration.ZERO, Duration.ofSeconds(2)));
  }

  @Override
  public <K, V> Subject<K, V> cache(
      String name, Class<K> keyType, Class<V> valueType, int localSize) {
    return new Adapter<>(
        manager.<K, V>getOrCreateCache(
            QuickConfig.newBuilder(name)
                .cacheType(CacheType.BOTH)
                .syncLocal(true)
                .penetrationProtect(true)
                .keyConvertor(KeyConvertor.NONE_INSTANCE)
                .expire(TIME_TO_LIVE)
                .localLimit(localSize)
                .build()));
  }

  @Override
  public void close() {
    manager.close();
    disconnect.run();
  }

  /** JetCache's lower-case changes do not wait for Redis, so this awaits the upper-case ones. */
  private record Adapter<K, V>(Cache<K, V> cache) implements Subject<K, V> {
    @Override
    public @Nullable V get(K key) {
      return cache.get(key);
    }

    @Override
    public @Nullable V get(K key, Function<K, V> loader) {
      return cache.computeIfAbsent(key, loader);
    }

    @Override
    public Map<K, V> getAll(Set<K> keys) {
      return cache.getAll(keys);
    }

    @Override
    public CompletionStage<? extends @Nullable V> getAsync(K key) {
      CacheGetResult<V> result = cache.GET(key);
      return result.future().thenApply(done -> result.getValue());
    }

    @Override
    public void put(K key, V value) {
      await(cache.PUT(key, value));
    }

    @Override
    public void putAll(Map<K, V> entries) {
      await(cache.PUT_ALL(entries));
    }

    @Override
    public CompletionStage<?> putAsync(K key, V value) {
      CacheResult result = cache.PUT(key, value);
      return result.future().thenRun(() -> await(result));
    }

    @Override
    public void invalidate(K key) {
      CacheResult result = cache.REMOVE(key);
      // It also answers so for a key that Redis lacks.
      if (result.getResultCode() != CacheResultCode.PART_SUCCESS) {
        await(result);
      }
    }

    private static void await(CacheResult result) {
      checkState(result.isSuccess(), "JetCache answered %s", result.getResultCode());
    }
  }
}
