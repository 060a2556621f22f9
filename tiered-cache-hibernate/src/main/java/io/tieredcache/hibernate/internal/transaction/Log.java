package io.tieredcache.hibernate.internal.transaction;

import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The module's one logger, which bears the name of the class that users know. */
public final class Log {
  public static final Logger log =
      LoggerFactory.getLogger("io.tieredcache.hibernate.TieredRegionFactory");

  private Log() {}
}
