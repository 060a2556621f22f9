package io.tieredcache.kafka;

import java.net.URL;
import java.util.function.Supplier;
import org.apache.kafka.clients.admin.Admin;
import org.jspecify.annotations.Nullable;

/**
 * The context class loader under which Kafka's client runs.
 *
 * <p>The client finds its own classes through the context loader, and stays broken for the whole
 * JVM if that fails once. The caller's loader may not see them, as on the common pool of an
 * application in a fat jar. But it may be the only one that sees a login module or another plug-in.
 * So this loader asks Kafka's first, and then the caller's.
 */
final class ClientClassLoader extends ClassLoader {
  private final @Nullable ClassLoader ofCaller = Thread.currentThread().getContextClassLoader();

  ClientClassLoader() {
    super(Admin.class.getClassLoader());
  }

  /** Runs the task on this thread, with this as its context loader. */
  <T> T call(Supplier<T> task) {
    Thread thread = Thread.currentThread();
    ClassLoader before = thread.getContextClassLoader();
    thread.setContextClassLoader(this);
    try {
      return task.get();
    } finally {
      thread.setContextClassLoader(before);
    }
  }

  @Override
  protected Class<?> findClass(String name) throws ClassNotFoundException {
    return Class.forName(name, false, ofCaller);
  }

  @Override
  protected @Nullable URL findResource(String name) {
    return ofCaller == null ? null : ofCaller.getResource(name);
  }
}
