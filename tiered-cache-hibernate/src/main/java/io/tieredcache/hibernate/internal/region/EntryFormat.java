package io.tieredcache.hibernate.internal.region;

import java.util.List;
import org.hibernate.metamodel.MappingMetamodel;

/** Stands between the values that regions work with and the classes that records name. */
public interface EntryFormat {

  /** Returns the module's own classes that a record may name. */
  List<Class<?>> storedClasses();

  Object toStored(Object value);

  Object fromStored(Object stored, MappingMetamodel model);

  Token newToken();
}
