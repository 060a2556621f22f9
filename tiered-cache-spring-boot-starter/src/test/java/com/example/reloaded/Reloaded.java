package com.example.reloaded;

import io.tieredcache.spring.TieredCacheAutoConfiguration;
import java.util.List;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.AutoConfigurationPackage;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.devtools.restart.Restarter;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.context.ConfigurableApplicationContext;

/** Reads one cached value, tells what it got, and has DevTools restart it once. */
@AutoConfigurationPackage
@ImportAutoConfiguration(TieredCacheAutoConfiguration.class)
public class Reloaded {
  public record Note(String writtenIn) {}

  public record Topic(String name) {}

  @Cacheable("notes")
  public List<Note> notes(Topic topic) {
    return List.of(new Note(run()));
  }

  private static String run() {
    return System.getProperty("run", "first");
  }

  public static void main(String[] args) {
    ConfigurableApplicationContext context = SpringApplication.run(Reloaded.class, args);
    Note note = context.getBean(Reloaded.class).notes(new Topic("news")).get(0);
    long timers =
        Thread.getAllStackTraces().keySet().stream()
            .filter(thread -> thread.getName().startsWith("tiered-cache-timer"))
            .count();
    System.out.printf(
        "%s run: %s by %s, %d manager%n",
        run(), note, note.getClass().getClassLoader().getClass().getSimpleName(), timers);
    if (System.setProperty("run", "second") == null) {
      Restarter.getInstance().restart();
    }
  }
}
