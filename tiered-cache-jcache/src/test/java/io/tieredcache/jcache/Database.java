package io.tieredcache.jcache;

import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import javax.cache.Cache;
import javax.cache.configuration.MutableConfiguration;
import javax.cache.integration.CacheLoader;
import javax.cache.integration.CacheWriter;

/** An origin that counts its calls, and runs a hook after each has taken effect. */
final class Database implements CacheLoader<String, Integer>, CacheWriter<String, Integer> {
  final Map<String, Integer> rows = new ConcurrentHashMap<>();
  final AtomicInteger loads = new AtomicInteger();
  final AtomicInteger writes = new AtomicInteger();
  volatile Runnable afterLoad = () -> {};
  volatile Runnable afterWrite = () -> {};

  MutableConfiguration<String, Integer> readThrough(MutableConfiguration<String, Integer> cache) {
    return cache.setCacheLoaderFactory(() -> this).setReadThrough(true);
  }

  MutableConfiguration<String, Integer> writeThrough(MutableConfiguration<String, Integer> cache) {
    return cache.setCacheWriterFactory(() -> this).setWriteThrough(true);
  }

  @Override
  public Integer load(String key) {
    Integer row = rows.get(key);
    done(loads, afterLoad);
    return row;
  }

  @Override
  public Map<String, Integer> loadAll(Iterable<? extends String> keys) {
    Map<String, Integer> found = new HashMap<>();
    keys.forEach(key -> found.put(key, rows.get(key)));
    done(loads, afterLoad);
    return found;
  }

  @Override
  public void write(Cache.Entry<? extends String, ? extends Integer> entry) {
    rows.put(entry.getKey(), entry.getValue());
    done(writes, afterWrite);
  }

  @Override
  public void writeAll(Collection<Cache.Entry<? extends String, ? extends Integer>> entries) {
    entries.forEach(entry -> rows.put(entry.getKey(), entry.getValue()));
    done(writes, afterWrite);
  }

  @Override
  public void delete(Object key) {
    rows.remove(key);
    done(writes, afterWrite);
  }

  @Override
  public void deleteAll(Collection<?> keys) {
    keys.forEach(rows::remove);
    done(writes, afterWrite);
  }

  private static void done(AtomicInteger calls, Runnable hook) {
    calls.incrementAndGet();
    hook.run();
  }
}
