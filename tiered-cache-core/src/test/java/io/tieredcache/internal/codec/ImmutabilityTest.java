package io.tieredcache.internal.codec;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.ImmutableList;
import io.tieredcache.internal.codec.Samples.Box;
import io.tieredcache.internal.codec.Samples.Color;
import io.tieredcache.internal.codec.Samples.EntityKey;
import io.tieredcache.internal.codec.Samples.LineId;
import io.tieredcache.internal.codec.Samples.Nothing;
import io.tieredcache.internal.codec.Samples.Product;
import io.tieredcache.internal.types.Immutability;
import java.math.BigDecimal;
import java.sql.Timestamp;
import java.time.Instant;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ImmutabilityTest {
  @Test
  void immutableGraphsAreShared() {
    assertThat(
            List.of(
                "a",
                1L,
                Color.GREEN,
                Instant.EPOCH,
                ZoneId.of("UTC"),
                Nothing.INSTANCE,
                Product.sample(),
                new EntityKey(Set.of(1)),
                new Box(Map.of("a", Optional.of(ImmutableList.of(1)))),
                Stream.of(1, null).toList()))
        .allMatch(Immutability::isDeeplyImmutable);
  }

  @Test
  void oneMutablePartAnywhereMakesACopyNecessary() {
    List<Object> parts =
        List.of(
            new int[1],
            new Timestamp(0),
            new BitSet(),
            new LineId("a", 1),
            new BigDecimal(1) {},
            new Names(),
            Arrays.asList(1, 2),
            Collections.unmodifiableList(new ArrayList<>()));

    for (Object part : parts) {
      assertThat(
              List.of(
                  part,
                  new Box(part),
                  List.of(1, part),
                  Map.of(part, 1),
                  Map.of(1, part),
                  Map.entry(1, part),
                  Optional.of(part)))
          .noneMatch(Immutability::isDeeplyImmutable);
    }
  }

  @Test
  void sharedPartsAreVisitedOnce() {
    Object graph = 1;
    for (int i = 0; i < 100; i++) {
      graph = List.of(graph, graph);
    }

    assertThat(Immutability.isDeeplyImmutable(graph)).isTrue();
  }

  static final class Names extends ArrayList<String> {}
}
