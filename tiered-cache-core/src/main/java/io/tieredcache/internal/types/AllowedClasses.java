package io.tieredcache.internal.types;

import io.tieredcache.internal.runtime.Text;
import java.util.Collection;
import java.util.List;
import java.util.regex.Pattern;

/** The classes that the user lets stored bytes instantiate, beyond those of the declared types. */
public final class AllowedClasses {
  private static final Pattern PACKAGE_NAME =
      Pattern.compile("\\p{javaJavaIdentifierPart}+(\\.\\p{javaJavaIdentifierPart}+)*");

  final ClassLoader loader;
  final List<Class<?>> classes;
  private final List<String> prefixes;

  private AllowedClasses(ClassLoader loader, List<String> prefixes, List<Class<?>> classes) {
    this.loader = loader;
    this.prefixes = prefixes;
    this.classes = classes;
  }

  /**
   * Allows packages with their sub-packages, and classes as though they had been declared.
   *
   * @param loader finds the classes that stored bytes name
   * @throws IllegalArgumentException if a package's name is malformed
   */
  public static AllowedClasses of(
      ClassLoader loader, Collection<String> packages, Collection<Class<?>> classes) {
    checkPackages(packages);
    return new AllowedClasses(
        loader, packages.stream().map(name -> name + '.').toList(), List.copyOf(classes));
  }

  /** Throws {@link IllegalArgumentException} if a package's name is malformed. */
  public static void checkPackages(Collection<String> packages) {
    for (String name : packages) {
      if (!PACKAGE_NAME.matcher(name).matches()) {
        throw new IllegalArgumentException(
            "allowPackages takes names such as com.example, which covers its sub-packages, but was"
                + " given "
                + Text.quote(name));
      }
    }
  }

  boolean coversPackageOf(String className) {
    return prefixes.stream().anyMatch(className::startsWith);
  }
}
