package io.tieredcache.testkit;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.net.BindException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;

/**
 * Hands out ports that stay this JVM's even while their server is down. They lie below the range
 * that the system gives to outgoing connections, and a lock on one byte of a common file keeps
 * other builds away.
 */
final class Ports {
  static final String HOST = "127.0.0.1";

  private static final int FIRST = 10_000;
  private static final int CLUSTER_BUS_OFFSET = 10_000;
  private static final FileChannel LOCK_FILE =
      Blocking.call(() -> FileChannel.open(lockFile(), CREATE, WRITE));
  private static final Map<Integer, FileLock> locks = new HashMap<>();

  private Ports() {}

  /** Reserves a port, and with it the one that a Redis Cluster node would use for its bus. */
  static synchronized int reserve() {
    for (int attempt = 0; attempt < 1_000; attempt++) {
      int port = FIRST + ThreadLocalRandom.current().nextInt(CLUSTER_BUS_OFFSET);
      if (Blocking.call(() -> lock(port) && isFree(port) && isFree(port + CLUSTER_BUS_OFFSET))) {
        return port;
      }
    }
    throw new IllegalStateException("No free port on " + HOST);
  }

  @SuppressWarnings("AddressSelection") // A literal address: there is nothing to select.
  static InetSocketAddress address(int port) {
    return new InetSocketAddress(HOST, port);
  }

  /** A process that is being started holds, for a moment, a copy of a socket just closed here. */
  static ServerSocket listenOnceFree(int port) throws IOException, InterruptedException {
    for (int attempt = 0; attempt < 500; attempt++) {
      try {
        return listen(port);
      } catch (BindException e) {
        Thread.sleep(10);
      }
    }
    return listen(port);
  }

  private static ServerSocket listen(int port) throws IOException {
    ServerSocket socket = new ServerSocket();
    try {
      socket.setReuseAddress(true);
      socket.bind(address(port), 512);
      return socket;
    } catch (IOException e) {
      socket.close();
      throw e;
    }
  }

  private static boolean lock(int port) throws IOException {
    FileLock lock = locks.containsKey(port) ? null : LOCK_FILE.tryLock(port, 1, false);
    if (lock != null) {
      locks.put(port, lock);
    }
    return lock != null;
  }

  private static boolean isFree(int port) throws IOException {
    try {
      listen(port).close();
      return true;
    } catch (BindException e) {
      return false;
    }
  }

  private static Path lockFile() {
    String name = "tiered-cache-ports-" + System.getProperty("user.name") + ".lock";
    return Path.of(System.getProperty("java.io.tmpdir"), name);
  }
}
