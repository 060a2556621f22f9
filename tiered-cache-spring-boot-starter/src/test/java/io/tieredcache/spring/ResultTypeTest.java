package io.tieredcache.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.tieredcache.spring.internal.cache.CachedMethod;
import io.tieredcache.spring.internal.cache.MethodTable;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.data.domain.Page;
import org.springframework.data.domain.PageImpl;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Which stored values a method could have returned. */
class ResultTypeTest {
  record Reply<T>(String status, T body) {}

  static final class Link<T> {
    T value;
    Link<T> next = this;

    Link(T value) {
      this.value = value;
    }
  }

  interface Repository<T> {
    List<T> inherited();
  }

  interface Signatures extends Repository<String> {
    int primitive();

    CharSequence supertype();

    String[] array();

    Optional<String> optional();

    CompletableFuture<List<String>> future();

    Mono<String> mono();

    Flux<String> flux();

    Set<? extends Number> wildcard();

    <N extends Number & Comparable<N>> N variable();

    Iterable<String> iterable();

    Map<String, List<Long>> nested();

    List<Optional<String>> optionals();

    Page<String> page();

    Reply<String> reply();

    Link<String> cycle();
  }

  static Stream<Arguments> values() {
    List<Object> lastIsWrong = new ArrayList<>(Collections.nCopies(100, "a"));
    lastIsWrong.add(1);
    return Stream.of(
        arguments("primitive", 1, 1L),
        arguments("primitive", 1, null),
        arguments("supertype", "a", 1),
        arguments("array", new String[0], new Object[0]),
        arguments("optional", null, 1),
        arguments("optional", "a", List.of("a")),
        arguments("future", List.of("a"), List.of(1)),
        arguments("mono", "a", List.of("a")),
        arguments("flux", List.of("a"), "a"),
        arguments("flux", Collections.nCopies(100, "a"), lastIsWrong),
        arguments("wildcard", Set.of(1, 2L), Set.of("a")),
        arguments("variable", 1, "a"),
        arguments("iterable", Set.of("a"), Set.of(1)),
        arguments("nested", Map.of("a", List.of(1L)), Map.of("a", List.of(1))),
        arguments("nested", Map.of(), Map.of(1, List.of())),
        arguments("optionals", List.of(Optional.empty()), List.of(Optional.of(1))),
        arguments("page", new PageImpl<>(List.of("a")), new PageImpl<>(List.of(1))),
        arguments("reply", new Reply<>("ok", "a"), new Reply<>("ok", 1)),
        arguments("cycle", new Link<>("a"), new Link<>(1)),
        arguments("inherited", Collections.singletonList(null), List.of(1)));
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("values")
  void aValueFitsDownToItsTypeArguments(String name, Object fitting, Object other)
      throws Exception {
    Object target =
        Proxy.newProxyInstance(
            getClass().getClassLoader(),
            new Class<?>[] {Signatures.class},
            (proxy, method, arguments) -> null);
    CachedMethod method =
        new MethodTable(CachedMethod::unwrapping)
            .get(Signatures.class.getMethod(name), target.getClass());

    for (int time = 0; time < 2; time++) {
      assertThat(method.canReturn(fitting)).isTrue();
      assertThat(method.canReturn(other)).isFalse();
    }
  }
}
