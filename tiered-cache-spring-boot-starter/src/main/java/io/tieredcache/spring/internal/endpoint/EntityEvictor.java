package io.tieredcache.spring.internal.endpoint;

import static com.google.common.base.Preconditions.checkArgument;
import static io.tieredcache.adapter.Messages.quote;
import static java.util.Objects.requireNonNull;

import jakarta.persistence.EntityManagerFactory;
import jakarta.persistence.metamodel.EntityType;
import jakarta.persistence.metamodel.Type;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.boot.convert.ApplicationConversionService;
import org.springframework.core.convert.ConversionException;

/** Evicts through JPA, so that Hibernate finds the region and makes the key. */
record EntityEvictor(ListableBeanFactory beans) {

  /** Evicts all entities of the type if the id is null. */
  void evict(String name, @Nullable String id) {
    boolean found = false;
    for (EntityManagerFactory unit : beans.getBeanProvider(EntityManagerFactory.class)) {
      for (EntityType<?> entity : unit.getMetamodel().getEntities()) {
        Class<?> type = entity.getJavaType();
        if (entity.getName().equals(name) || (type != null && type.getName().equals(name))) {
          found = true;
          if (id == null) {
            unit.getCache().evict(type);
          } else {
            unit.getCache().evict(type, convert(id, entity));
          }
        }
      }
    }
    checkArgument(found, "There is no entity %s; give its name, or its class's", quote(name));
  }

  private static Object convert(String id, EntityType<?> entity) {
    String remedy = "; evict the entity with all=true instead";
    Type<?> type = entity.hasSingleIdAttribute() ? entity.getIdType() : null;
    if (type == null) {
      throw new IllegalArgumentException(entity.getName() + " has a composite id" + remedy);
    }
    checkArgument(!id.isBlank(), "The id is empty");
    try {
      return requireNonNull(
          ApplicationConversionService.getSharedInstance().convert(id, type.getJavaType()));
    } catch (ConversionException e) {
      String idClass = type.getJavaType().getSimpleName();
      throw new IllegalArgumentException(
          "The id " + quote(id) + " cannot be converted to " + idClass + remedy, e);
    }
  }
}
