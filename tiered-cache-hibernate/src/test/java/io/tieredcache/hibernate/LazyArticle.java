package io.tieredcache.hibernate;

import jakarta.persistence.Basic;
import jakarta.persistence.Entity;
import jakarta.persistence.FetchType;
import jakarta.persistence.Id;
import jakarta.persistence.PostLoad;
import java.io.IOException;
import java.io.InputStream;
import org.hibernate.annotations.Cache;
import org.hibernate.annotations.CacheConcurrencyStrategy;
import org.hibernate.annotations.Immutable;
import org.hibernate.bytecode.enhance.spi.DefaultEnhancementContext;
import org.hibernate.bytecode.internal.bytebuddy.BytecodeProviderImpl;

/** Entities that take bytecode enhancement. */
public final class LazyArticle {
  private LazyArticle() {}

  /** How a test reaches the entity, which is of another class loader. */
  public interface Text {
    String title();

    String body();

    void rewrite(String text);
  }

  @Entity(name = "LazyArticle")
  @Cache(usage = CacheConcurrencyStrategy.READ_WRITE, includeLazy = false)
  public static class Row implements Text {
    @Id long id;
    String title;

    @Basic(fetch = FetchType.LAZY)
    String body;

    @Override
    public String title() {
      return title;
    }

    @Override
    public String body() {
      return body;
    }

    @Override
    public void rewrite(String text) {
      title = text;
      body = text;
    }
  }

  @Entity(name = "Motto")
  @Immutable
  @Cache(usage = CacheConcurrencyStrategy.READ_ONLY)
  public static class Motto {
    @Id long id;
    String text;
    transient String shouted;

    @PostLoad
    void shout() {
      shouted = text + "!";
    }

    @Override
    public String toString() {
      return shouted;
    }
  }

  static Class<?> enhanced(Class<?> nested) throws IOException {
    String name = nested.getName();
    byte[] bytes =
        new BytecodeProviderImpl()
            .getEnhancer(new DefaultEnhancementContext())
            .enhance(name, bytesOf(name));
    return new ClassLoader(LazyArticle.class.getClassLoader()) {
      Class<?> define() throws IOException {
        // A nested class must come from the loader of its outer class.
        byte[] outer = bytesOf(LazyArticle.class.getName());
        defineClass(LazyArticle.class.getName(), outer, 0, outer.length);
        return defineClass(name, bytes, 0, bytes.length);
      }
    }.define();
  }

  private static byte[] bytesOf(String name) throws IOException {
    try (InputStream in =
        LazyArticle.class.getResourceAsStream('/' + name.replace('.', '/') + ".class")) {
      return in.readAllBytes();
    }
  }
}
