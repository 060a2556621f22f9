package io.tieredcache.internal.codec;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tieredcache.internal.codec.Samples.Box;
import io.tieredcache.internal.codec.Samples.LineId;
import io.tieredcache.internal.codec.Samples.OrderKey;
import io.tieredcache.internal.codec.Samples.Params;
import io.tieredcache.internal.codec.Samples.Product;
import io.tieredcache.internal.key.KeyCodec;
import io.tieredcache.internal.types.AllowedClasses;
import io.tieredcache.internal.value.DefaultValueCodec;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs Jazzer over both decoders in a small heap. Set {@code fuzz.runs} for a longer search. */
public class DecoderFuzzTest {
  private static final AllowedClasses ALLOWED =
      AllowedClasses.of(
          Samples.LOADER,
          List.of(),
          List.of(Box.class, Product.class, OrderKey.class, LineId.class, Params.class));
  private static final KeyCodec<Object> KEYS = KeyCodec.of(Object.class, ALLOWED);
  private static final DefaultValueCodec<Object> VALUES =
      DefaultValueCodec.of(Object.class, ALLOWED);

  /** Jazzer's entry point. Anything that it throws is a finding. */
  public static void fuzzerTestOneInput(byte[] input) {
    String text = new String(input, UTF_8);
    Object key = KEYS.decode(text);
    if (key != null && !text.contains("Array(") && !KEYS.encode(key).equals(text)) {
      throw new AssertionError("Two texts for one key: " + text);
    }
    try {
      VALUES.decode(input, 0, input.length);
    } catch (IllegalArgumentException aMiss) {
      // The one way in which decoding may fail.
    }
  }

  @Test
  void noInputCrashesOrExhaustsADecoder(@TempDir Path directory) throws Exception {
    List<byte[]> seeds = new ArrayList<>();
    KeyCodecTest.keys().forEach(box -> seeds.add(KEYS.encode(box.content()).getBytes(UTF_8)));
    DefaultValueCodec<Object> writer = DefaultValueCodec.of(Object.class, Samples.THIS_PACKAGE);
    DefaultValueCodecTest.values().forEach(box -> seeds.add(writer.encode(box.content())));

    Fuzzer.run(DecoderFuzzTest.class, seeds, 5_000, directory);
  }
}
