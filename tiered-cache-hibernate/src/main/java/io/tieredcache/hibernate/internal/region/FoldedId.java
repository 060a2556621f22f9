package io.tieredcache.hibernate.internal.region;

import com.google.common.base.CharMatcher;
import java.text.Normalizer;
import java.util.Locale;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Lets a write reach every spelling of an id. A column may ignore case, accents and trailing
 * spaces, and Hibernate caches a row under the spelling that was asked for.
 *
 * <p>Nothing tells how a column compares, so spellings never share an entry, and a write ends the
 * entries of all. It changes the keys of the two usual spellings itself. The entry of any other
 * depends on a {@linkplain Token token}, which costs a second lookup.
 *
 * @param lower the cache key of the id in lower case, without accents and trailing spaces
 * @param upper the same in upper case
 * @param token the cache key of the token
 * @param needsToken whether the given spelling is neither of the two
 */
record FoldedId(String lower, String upper, String token, boolean needsToken) {
  private static final Pattern IGNORABLE = Pattern.compile("[\\p{M}\\p{Cf}]");
  private static final Pattern TRAILING_SPACES = Pattern.compile("(?<! ) ++\"");

  /** Letters that collations take for others, though Unicode does not decompose them. */
  private static final String LETTERS = "øđðłħ";

  private static final String THEIR_BASES = "oddlh";

  /** Returns null if the key's id holds no text. */
  static @Nullable FoldedId of(String prefix, String text) {
    if (text.indexOf('"', prefix.length()) < 0 && text.indexOf('\'', prefix.length()) < 0) {
      return null;
    }
    String id = fold(text.substring(prefix.length()));
    String lower = prefix + id;
    String upper = prefix + id.toUpperCase(Locale.ROOT);
    return new FoldedId(
        KeyEncoder.bounded(lower),
        KeyEncoder.bounded(upper),
        KeyEncoder.bounded('~' + lower),
        !text.equals(lower) && !text.equals(upper));
  }

  private static String fold(String id) {
    String ascii = CharMatcher.ascii().matchesAllOf(id) ? id : withoutAccents(id);
    return TRAILING_SPACES.matcher(ascii).replaceAll("\"").toLowerCase(Locale.ROOT);
  }

  private static String withoutAccents(String id) {
    String bare = IGNORABLE.matcher(Normalizer.normalize(id, Normalizer.Form.NFKD)).replaceAll("");
    // The way through upper case turns ß into ss.
    String lower = bare.toLowerCase(Locale.ROOT).toUpperCase(Locale.ROOT).toLowerCase(Locale.ROOT);
    for (int i = 0; i < LETTERS.length(); i++) {
      lower = lower.replace(LETTERS.charAt(i), THEIR_BASES.charAt(i));
    }
    for (char katakana = 'ァ'; katakana <= 'ヶ'; katakana++) {
      lower = lower.replace(katakana, (char) (katakana - 'ァ' + 'ぁ'));
    }
    return lower.replace("æ", "ae").replace("œ", "oe");
  }
}
