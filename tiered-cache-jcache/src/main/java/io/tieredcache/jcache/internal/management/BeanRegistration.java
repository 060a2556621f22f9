package io.tieredcache.jcache.internal.management;

import io.tieredcache.jcache.internal.spec.Specification;
import java.lang.management.ManagementFactory;
import java.net.URI;
import javax.cache.CacheException;
import javax.management.InstanceAlreadyExistsException;
import javax.management.JMException;
import javax.management.ObjectName;
import org.jspecify.annotations.Nullable;

/** A bean's place in the platform's MBean server, under the name that the specification gives. */
final class BeanRegistration {
  private final Object bean;
  private final String name;
  private @Nullable ObjectName registered;

  BeanRegistration(Object bean, String type, URI manager, String cache) {
    this.bean = bean;
    name =
        "javax.cache:type=%s,CacheManager=%s,Cache=%s"
            .formatted(type, harmless(manager.toString()), harmless(cache));
  }

  private static String harmless(String text) {
    return text.replaceAll("[,:=\n*?\"]", ".");
  }

  void setVisible(boolean visible) {
    try {
      if (!visible && registered != null) {
        ObjectName leaving = registered;
        registered = null;
        ManagementFactory.getPlatformMBeanServer().unregisterMBean(leaving);
      }
      for (int instance = 1; visible && registered == null; instance++) {
        register(new ObjectName(instance == 1 ? name : name + ",Instance=" + instance));
      }
    } catch (JMException e) {
      throw new CacheException("The management bean " + name + " cannot be changed", e);
    }
  }

  private void register(ObjectName candidate) throws JMException {
    try {
      ManagementFactory.getPlatformMBeanServer().registerMBean(bean, candidate);
      registered = candidate;
    } catch (InstanceAlreadyExistsException e) {
      Specification.log.debug(
          "{} belongs to another cache, of a like name or manager", candidate, e);
    }
  }
}
