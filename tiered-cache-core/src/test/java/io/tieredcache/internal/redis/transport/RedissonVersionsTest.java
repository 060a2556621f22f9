package io.tieredcache.internal.redis.transport;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.lang.reflect.Method;
import java.net.URL;
import java.net.URLClassLoader;
import org.junit.jupiter.api.Test;
import org.redisson.connection.ClientConnectionsEntry;

class RedissonVersionsTest {

  /**
   * Only a redirect on a cluster uses that class, so its loss would otherwise show in a failover.
   */
  @Test
  void aRedissonThatLacksAnInternalClassFailsTheStart() throws Exception {
    URL[] ours = {RedisClients.class.getProtectionDomain().getCodeSource().getLocation()};
    try (URLClassLoader loader =
        new URLClassLoader(ours, getClass().getClassLoader()) {
          @Override
          protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (name.equals(ClientConnectionsEntry.class.getName())) {
              throw new ClassNotFoundException(name);
            }
            return name.startsWith(RedisClients.class.getPackageName())
                ? findClass(name)
                : super.loadClass(name, resolve);
          }
        }) {
      Method forUri =
          loader.loadClass(RedisClients.class.getName()).getMethod("forUri", String.class);

      assertThatThrownBy(() -> forUri.invoke(null, "redis://127.0.0.1:1"))
          .cause()
          .isInstanceOf(IllegalStateException.class)
          .hasMessageContainingAll("org.redisson:redisson", "ClientConnectionsEntry");
    }
  }
}
