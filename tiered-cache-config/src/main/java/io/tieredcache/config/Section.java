package io.tieredcache.config;

import java.time.Duration;
import java.util.Optional;

/** An adapter's own settings. Their values are written, and refused, as all others are. */
public final class Section {
  private final Settings settings;
  private final String prefix;

  Section(Settings settings, String prefix) {
    this.settings = settings;
    this.prefix = prefix;
  }

  /** Returns a switch. */
  public boolean flag(String key, boolean otherwise) {
    return find(key).map(Setting::flag).orElse(otherwise);
  }

  /** Returns a text. An empty one counts as not set. */
  public String text(String key, String otherwise) {
    return find(key).filter(text -> !text.list().isEmpty()).map(Setting::text).orElse(otherwise);
  }

  /** Returns a time, and refuses one that is shorter than {@code least}. */
  public Duration time(String key, Duration least, Duration otherwise) {
    return find(key).map(time -> time.timeOfAtLeast(least)).orElse(otherwise);
  }

  private Optional<Setting> find(String key) {
    return settings.find(prefix + key);
  }
}
