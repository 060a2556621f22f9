package io.tieredcache.spring.internal.endpoint;

import static com.google.common.base.Preconditions.checkArgument;
import static io.tieredcache.adapter.Messages.quote;

import io.tieredcache.Inspector;
import io.tieredcache.TieredCacheManager;
import io.tieredcache.adapter.ManagerAccess;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.boot.actuate.endpoint.InvalidEndpointRequestException;
import org.springframework.boot.actuate.endpoint.SecurityContext;
import org.springframework.boot.actuate.endpoint.Show;
import org.springframework.boot.actuate.endpoint.annotation.DeleteOperation;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.lang.Nullable;
import org.springframework.util.ClassUtils;

/**
 * Names and keys are query parameters, since they may hold slashes. Boot 3 knows an optional one
 * only by Spring's own {@code Nullable}. They are taken as objects, because Boot would join the
 * values of a repeated one into a string that names another key.
 */
@Endpoint(id = "tieredcache")
public class TieredCacheEndpoint {
  static final String SHOW_VALUES = "management.endpoint.tieredcache.show-values";
  static final String ROLES = "management.endpoint.tieredcache.roles";
  private static final String NO_SUCH_CACHE = "This node has no such cache; check its name";

  private final TieredCacheManager manager;
  private final Show showValues;
  private final Set<String> roles;
  private final ListableBeanFactory beans;

  TieredCacheEndpoint(
      TieredCacheManager manager, Show showValues, Set<String> roles, ListableBeanFactory beans) {
    this.manager = manager;
    this.showValues = showValues;
    this.roles = roles;
    this.beans = beans;
  }

  /** Reports on one key, or without parameters on the namespace. */
  @ReadOperation
  public Map<String, Object> inspect(
      SecurityContext caller,
      @Nullable Object cache,
      @Nullable Object key,
      @Nullable Boolean values) {
    Inspector inspector = manager.inspector();
    if (cache == null && key == null) {
      return inspector.namespace().toMap();
    } else if (cache == null || key == null) {
      throw badRequest("Give both cache and key, or neither");
    }
    boolean wantsValues = Boolean.TRUE.equals(values);
    boolean showsValues = wantsValues && showValues.isShown(caller, roles);
    Inspector chosen = showsValues ? inspector.withValues() : inspector;
    Map<String, Object> report =
        new LinkedHashMap<>(checked(() -> chosen.key(textOf(cache), textOf(key)).toMap()));
    if (!hasCache(textOf(cache))) {
      report.put("warning", NO_SUCH_CACHE);
    } else if (wantsValues && !showsValues) {
      report.put("warning", "Values are hidden by " + SHOW_VALUES);
    }
    return report;
  }

  /** Evicts on all nodes. A missing key or id, as from a script's mistake, never means all. */
  @DeleteOperation
  public Map<String, Object> evict(
      @Nullable Object cache,
      @Nullable Object key,
      @Nullable Object tag,
      @Nullable Object entity,
      @Nullable Object id,
      @Nullable Boolean all) {
    long given =
        Stream.of(cache, key, tag, entity, id).filter(Objects::nonNull).count()
            + (Boolean.TRUE.equals(all) ? 1 : 0);
    if (tag != null && given == 1) {
      return checked(() -> evictTag(textOf(tag)));
    } else if (cache != null && given == 2 && (key != null || Boolean.TRUE.equals(all))) {
      return checked(() -> evictKey(textOf(cache), key == null ? null : textOf(key)));
    } else if (entity != null && given == 2 && (id != null || Boolean.TRUE.equals(all))) {
      return checked(() -> evictEntity(textOf(entity), id == null ? null : textOf(id)));
    }
    throw badRequest(
        "Give one of these: cache and key, cache and all=true, tag, entity and id, or entity and"
            + " all=true");
  }

  private static String textOf(Object parameter) {
    if (parameter instanceof Collection<?>) {
      throw badRequest("Give each parameter only once");
    }
    return parameter.toString();
  }

  private Map<String, Object> evictTag(String tag) {
    manager.invalidateTag(tag);
    return Map.of("evicted", "tag " + quote(tag));
  }

  private Map<String, Object> evictKey(String cache, @Nullable String key) {
    ManagerAccess.of(manager).invalidateByText(cache, key);
    String evicted = (key == null ? "all" : "key " + quote(key)) + " of cache " + quote(cache);
    return hasCache(cache)
        ? Map.of("evicted", evicted)
        : Map.of("evicted", evicted, "warning", NO_SUCH_CACHE);
  }

  /** Spring builds a cache at its first use, so other nodes may well have one that this lacks. */
  private boolean hasCache(String name) {
    return manager.caches().stream().anyMatch(own -> own.name().equals(name));
  }

  private Map<String, Object> evictEntity(String entity, @Nullable String id) {
    checkArgument(
        ClassUtils.isPresent("jakarta.persistence.Cache", getClass().getClassLoader()),
        "The application has no JPA entities");
    new EntityEvictor(beans).evict(entity, id);
    return Map.of("evicted", (id == null ? "all" : "id " + quote(id)) + " of " + quote(entity));
  }

  private static Map<String, Object> checked(Supplier<Map<String, Object>> operation) {
    try {
      return operation.get();
    } catch (IllegalArgumentException e) {
      throw new InvalidEndpointRequestException(e.getMessage(), e.getMessage(), e);
    }
  }

  private static InvalidEndpointRequestException badRequest(String reason) {
    return new InvalidEndpointRequestException(reason, reason);
  }
}
