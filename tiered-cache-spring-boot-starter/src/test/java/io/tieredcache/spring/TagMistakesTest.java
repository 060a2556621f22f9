package io.tieredcache.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import java.util.List;
import java.util.Map;
import javax.cache.annotation.CacheResult;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.CachePut;
import org.springframework.cache.annotation.Cacheable;

/** A tag annotation that cannot work is named. */
@ExtendWith(OutputCaptureExtension.class)
class TagMistakesTest {
  static class Mistaken {
    @CacheTags("'all'")
    public String uncached() {
      return "";
    }

    @CacheEvict("notes")
    @CacheTags("'all'")
    public void evicting(long id) {}

    @CacheResult(cacheName = "notes")
    @CacheTags("'all'")
    public String standard(long id) {
      return "";
    }

    @Cacheable("notes")
    @CacheTags("{'all', 'note:' + #di}")
    public String misspelt(long id) {
      return "";
    }

    @EvictTags("#p1")
    public void pastTheLast(long id) {}

    @EvictTags("'unclosed")
    public void malformed() {}
  }

  /** Has no class of its own, as a repository has not. */
  interface Repository {
    @Cacheable("notes")
    @CacheTags("#id")
    String find(long id);
  }

  @Cacheable("notes")
  static class CachedAsAWhole {
    @CacheTags("{#id, #a0, #p0, #root.methodName, #result.![#this]}")
    public List<String> find(long id) {
      return List.of();
    }
  }

  static class Editor implements Repository {
    @Override
    public String find(long id) {
      return "";
    }

    @CachePut("notes")
    @CacheTags("#result")
    public String save(String note) {
      return note;
    }
  }

  static class Evicting {
    @EvictTags("'note:' + #id")
    public long delete(long id) {
      return id;
    }
  }

  private static List<String> warningsIn(CapturedOutput output) {
    return output.getAll().lines().filter(line -> line.contains("Tags of ")).toList();
  }

  @Test
  void mistakesAreNamedAtTheStart(CapturedOutput output) {
    Apps.with(Mistaken.class).run(context -> assertThat(context).hasNotFailed());

    assertThat(warningsIn(output))
        .satisfiesExactlyInAnyOrder(
            line -> assertThat(line).contains("@CacheTags", "Mistaken.uncached has no effect"),
            line -> assertThat(line).contains("Mistaken.evicting has no effect"),
            line -> assertThat(line).contains("Mistaken.standard has no effect"),
            line -> assertThat(line).contains("Mistaken.misspelt uses #di,"),
            line -> assertThat(line).contains("@EvictTags", "Mistaken.pastTheLast uses #p1,"),
            line -> assertThat(line).contains("Mistaken.malformed is no valid expression"));
  }

  @Test
  void soundAnnotationsAreNotNamed(CapturedOutput output) {
    Apps.withStub(
            Apps.with(CachedAsAWhole.class, Editor.class, Evicting.class),
            Repository.class,
            Map.of())
        .run(context -> assertThat(context).hasNotFailed());

    assertThat(warningsIn(output)).isEmpty();
  }

  @Test
  void withCachingOffThereIsNothingToEvict() {
    Apps.with(Evicting.class)
        .withPropertyValues("spring.cache.type=none")
        .run(context -> assertThat(context.getBean(Evicting.class).delete(7)).isEqualTo(7));
  }

  @Test
  void anotherProviderCannotEvictTags() {
    Apps.caching()
        .withUserConfiguration(Evicting.class)
        .withPropertyValues("spring.cache.type=simple")
        .run(
            context ->
                assertThatIllegalStateException()
                    .isThrownBy(() -> context.getBean(Evicting.class).delete(7))
                    .withMessageContaining("Evicting.delete needs Tiered Cache"));
  }
}
