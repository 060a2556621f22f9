package io.tieredcache.internal.cache;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.MapMaker;
import io.tieredcache.internal.key.KeyCodec;
import io.tieredcache.internal.runtime.Text;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Turns users' keys into {@link CacheKey}s, and texts back into keys.
 *
 * <p>A change arrives on an I/O thread with only the text of its key. Decoding that could run the
 * constructor of a user's class there. So the private copies of such keys are indexed by their
 * text, for as long as anything holds them, and a key that is not in the index is not in L1.
 */
public final class KeyMapper<K> {
  /** An entry of the index takes as much heap as this many characters, besides its text. */
  private static final int INDEX_ENTRY_LENGTH = 48;

  private final String cache;
  private final KeyCodec<K> codec;
  private final Predicate<? super K> validator;
  private final Map<String, K> index = new MapMaker().weakValues().makeMap();

  public KeyMapper(String cache, KeyCodec<K> codec, Predicate<? super K> validator) {
    this.cache = cache;
    this.codec = codec;
    this.validator = validator;
  }

  /** Throws {@link IllegalArgumentException} if the key has no text. */
  public CacheKey<K> of(K key) {
    String text = textOf(key);
    return ofHeld(
        codec.isPlain(text)
            ? codec.defensiveCopy(key, text)
            : index.computeIfAbsent(text, unused -> codec.defensiveCopy(key, text)),
        text);
  }

  /** Pairs the private copy of a key with its text. */
  public CacheKey<K> ofHeld(K held, String text) {
    int indexed = codec.isPlain(text) ? 0 : text.length() + INDEX_ENTRY_LENGTH;
    return new CacheKey<>(held, text, KeyCodec.lengthOf(text) + indexed);
  }

  /** Like {@link #of}, and also refuses a key that the validator rejects. */
  public CacheKey<K> toStore(K key) {
    CacheKey<K> mapped = of(key);
    if (!isPossible(key)) {
      throw new IllegalArgumentException(
          "The keyValidator of " + cache + " rejects key " + Text.quote(mapped.text()));
    }
    return mapped;
  }

  public boolean isPossible(K key) {
    return validator.test(key);
  }

  public String textOf(K key) {
    return codec.encode(requireNonNull(key, "key"));
  }

  /** Returns an equal key that its receiver may keep or alter. */
  public K defensiveCopy(CacheKey<K> key) {
    return codec.defensiveCopy(key.instance(), key.text());
  }

  /** Returns an equal key that no other caller can alter. */
  public K defensiveCopy(K key) {
    return codec.defensiveCopy(key, textOf(key));
  }

  /** Returns the key if L1 may hold it, else null. It constructs no object of a user's class. */
  public @Nullable K findHeld(String text) {
    return codec.isPlain(text) ? codec.decode(text) : index.get(text);
  }

  /** Returns a new key, or null if the text stands for none. Do not call it on an I/O thread. */
  public @Nullable K decode(String text) {
    return codec.decode(text);
  }

  public boolean isUntyped() {
    return codec.isUntyped();
  }
}
