package io.tieredcache.benchmarks.hibernate;

import static java.lang.invoke.MethodHandles.lookup;
import static java.util.Objects.requireNonNull;

import io.tieredcache.benchmarks.speed.OrderKey;
import jakarta.persistence.Column;
import jakarta.persistence.EmbeddedId;
import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import jakarta.persistence.MappedSuperclass;
import java.lang.reflect.Modifier;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import net.bytebuddy.ByteBuddy;
import net.bytebuddy.description.annotation.AnnotationDescription;
import net.bytebuddy.dynamic.loading.ClassLoadingStrategy;
import org.hibernate.annotations.Cache;
import org.hibernate.annotations.CacheConcurrencyStrategy;
import org.jspecify.annotations.Nullable;

/** An entity that holds one text. A region takes a class of its own, so those are generated. */
@MappedSuperclass
abstract class Item {
  private static final Map<Class<?>, Class<? extends Item>> BY_ID_TYPE =
      Map.of(Long.class, ByLong.class, String.class, ByString.class, OrderKey.class, ByOrder.class);
  private static final Map<String, Class<? extends Item>> GENERATED = new ConcurrentHashMap<>();

  @Column(length = 1 << 20)
  String text = "";

  /** Makes each write a change. */
  int revision;

  abstract void identify(Object id);

  /** Returns an entity class with its own table and read-write region. */
  static Class<? extends Item> entity(Class<?> idType, String region) {
    Class<? extends Item> base = requireNonNull(BY_ID_TYPE.get(idType));
    return GENERATED.computeIfAbsent(
        Item.class.getPackageName() + "." + base.getSimpleName() + "_" + region,
        name ->
            new ByteBuddy()
                .subclass(base)
                .name(name)
                .modifiers(Modifier.FINAL) // Spares Hibernate a proxy class.
                .annotateType(
                    AnnotationDescription.Builder.ofType(Entity.class).build(),
                    AnnotationDescription.Builder.ofType(Cache.class)
                        .define("usage", CacheConcurrencyStrategy.READ_WRITE)
                        .define("region", region)
                        .build())
                .make()
                .load(Item.class.getClassLoader(), ClassLoadingStrategy.UsingLookup.of(lookup()))
                .getLoaded());
  }

  @MappedSuperclass
  static class ByLong extends Item {
    @Id long id;

    @Override
    void identify(Object id) {
      this.id = (Long) id;
    }
  }

  @MappedSuperclass
  static class ByString extends Item {
    @Id String id = "";

    @Override
    void identify(Object id) {
      this.id = (String) id;
    }
  }

  @MappedSuperclass
  static class ByOrder extends Item {
    @EmbeddedId @Nullable OrderKey id;

    @Override
    void identify(Object id) {
      this.id = (OrderKey) id;
    }
  }
}
