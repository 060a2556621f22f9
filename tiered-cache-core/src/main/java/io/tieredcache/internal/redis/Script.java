package io.tieredcache.internal.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.google.common.hash.Hashing;
import com.google.common.io.Resources;
import io.tieredcache.internal.format.ScriptConstants;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The Lua scripts, without their comments. In their files, {@code --include name} stands for
 * another file, and {@code $NAME} for a constant from Java.
 */
@SuppressWarnings("ImmutableEnumChecker") // Nothing writes to the arrays.
enum Script {
  OPEN("open"),
  BATCH("batch"),
  POLL("poll"),
  SWEEP("sweep"),
  REGISTER("register"),
  CHECK("check"),
  TOKENS("tokens"),
  CONFIRM("confirm");

  final byte[] source;
  final byte[] sha;

  @SuppressWarnings("deprecation") // Redis names scripts by their SHA-1.
  Script(String file) {
    Map<String, Object> constants = new HashMap<>(ScriptConstants.ALL);
    constants.putAll(BatchScript.constants());
    String code = read(file).replaceAll("(?m)^ *--.*$", "");
    source =
        expand(code, "\\$([A-Z_]+)", name -> requireNonNull(constants.get(name), name).toString())
            .getBytes(UTF_8);
    sha = Hashing.sha1().hashBytes(source).toString().getBytes(UTF_8);
  }

  /** Makes a script that cannot be read, as after careless shading, fail the start. */
  static void load() {}

  private static String read(String file) {
    try {
      String text =
          Resources.toString(requireNonNull(Script.class.getResource(file + ".lua"), file), UTF_8);
      return expand(text, "--include (\\w+)", Script::read);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static String expand(String text, String pattern, UnaryOperator<String> meaning) {
    return Pattern.compile(pattern)
        .matcher(text)
        .replaceAll(match -> Matcher.quoteReplacement(meaning.apply(match.group(1))));
  }
}
