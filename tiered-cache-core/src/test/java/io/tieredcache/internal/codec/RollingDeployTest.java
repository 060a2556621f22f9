package io.tieredcache.internal.codec;

import static io.tieredcache.internal.codec.DefaultValueCodecTest.codec;
import static io.tieredcache.internal.codec.DefaultValueCodecTest.read;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.tieredcache.internal.key.KeyCodec;
import io.tieredcache.internal.types.AllowedClasses;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Two versions of an application, each in a class loader of its own. */
class RollingDeployTest {
  private static URLClassLoader before;
  private static URLClassLoader after;

  @BeforeAll
  static void compile(@TempDir Path directory) throws Exception {
    before = compile(directory.resolve("before"), "", "Left", "RED, BLUE");
    after = compile(directory.resolve("after"), "int added;", "Right", "GREEN, BLUE, RED");
  }

  @AfterAll
  static void close() throws Exception {
    before.close();
    after.close();
  }

  @ParameterizedTest
  @ValueSource(strings = {"Grown", "Outer", "Retyped", "Hooked"})
  void anotherShapeIsAMiss(String name) throws Exception {
    Object value = create(before, name);
    byte[] bytes = codec(Object.class, allowed(before)).encode(value);

    assertThat(codec(value.getClass(), allowed(before)).format())
        .isNotEqualTo(codec(create(after, name).getClass(), allowed(after)).format());
    assertThat(read(codec(Object.class, allowed(before)), bytes)).hasSameClassAs(value);
    assertThatIllegalArgumentException()
        .isThrownBy(() -> read(codec(Object.class, allowed(after)), bytes));
  }

  @Test
  void anUnchangedShapeIsReadIntoTheReadersOwnClasses() throws Exception {
    Object value = create(before, "Same");
    Object expected = create(after, "Same");
    byte[] bytes = codec(Object.class, allowed(before)).encode(value);
    String text = KeyCodec.of(Object.class, allowed(before)).encode(value);

    assertThat(read(codec(Object.class, allowed(after)), bytes)).isEqualTo(expected);
    assertThat(KeyCodec.of(Object.class, allowed(after)).decode(text)).isEqualTo(expected);
    assertThat(codec(value.getClass(), allowed(before)).format())
        .isEqualTo(codec(expected.getClass(), allowed(after)).format());
  }

  @Test
  void aClassThatTheCachesLoaderCannotFindIsRefused() throws Exception {
    Object value = create(before, "Same");

    assertThatIllegalArgumentException()
        .isThrownBy(() -> codec(Object.class, allowed(after)).encode(value))
        .withMessageContaining("allowClasses");
  }

  private static AllowedClasses allowed(ClassLoader loader) {
    return AllowedClasses.of(loader, List.of("shop"), List.of());
  }

  private static Object create(ClassLoader loader, String name) throws Exception {
    return loader.loadClass("shop.App$" + name).getConstructor().newInstance();
  }

  private static URLClassLoader compile(Path directory, String field, String side, String colors)
      throws Exception {
    String source =
        """
        package shop;
        public class App {
          public static class Grown { int id; %1$s }
          public static class Outer { Grown inner = new Grown(); }
          public static class Left {}
          public static class Right {}
          public static class Retyped { %2$s side = new %2$s(); }
          public static class Hooked implements java.io.Serializable {
            int id; %1$s
            private void readObject(java.io.ObjectInputStream in) throws Exception {
              in.defaultReadObject();
            }
          }
          public enum Color { %3$s }
          public record Same(Color color) { public Same() { this(Color.RED); } }
        }
        """
            .formatted(field, side, colors);
    Path file = Files.writeString(Files.createDirectory(directory).resolve("App.java"), source);
    String[] arguments = {
      "-proc:none", "-cp", directory.toString(), "-d", directory.toString(), file.toString()
    };
    assertThat(ToolProvider.getSystemJavaCompiler().run(null, null, null, arguments)).isZero();
    return new URLClassLoader(new URL[] {directory.toUri().toURL()}, Samples.LOADER);
  }
}
