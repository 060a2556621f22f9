package io.tieredcache.internal.codec;

import static org.assertj.core.api.Assertions.assertThat;

import io.tieredcache.internal.value.DefaultValueCodec;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PrivateAccessTest {
  @Test
  void aJvmWithoutUnsafeFailsWhenTheCodecIsMadeAndNamesTheRemedy(@TempDir Path directory)
      throws Exception {
    assertThat(ChildJvm.run(directory, "--limit-modules", "java.se", Start.class.getName()))
        .contains("refused: ", "jdk.unsupported");
  }

  static final class Start {
    public static void main(String[] unused) {
      try {
        DefaultValueCodec.of(Samples.Product.class, Samples.NOTHING);
      } catch (IllegalStateException e) {
        System.out.println("refused: " + e.getMessage());
      }
    }
  }
}
