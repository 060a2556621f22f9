package io.tieredcache.internal.rows;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import io.tieredcache.internal.runtime.Checks;
import io.tieredcache.internal.runtime.Text;
import io.tieredcache.spi.Row;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/** A tag with columns in braces, such as {@code product:{id}}. */
final class TagTemplate {
  private static final Pattern FORM = Pattern.compile("([^{}]|\\{[^{}]+})++");
  private static final Pattern BRACE = Pattern.compile("[{}]");

  private final String text;
  private final List<String> columns = new ArrayList<>();

  /** The texts before, between and after the columns. */
  private final List<String> literals = new ArrayList<>();

  TagTemplate(String text) {
    Checks.that(
        FORM.matcher(requireNonNull(text, "template")).matches(),
        "a tag's template",
        "like product:{id}",
        Text.quote(text));
    this.text = text;
    String[] parts = BRACE.split(text, -1);
    for (int i = 0; i < parts.length; i++) {
      (i % 2 == 0 ? literals : columns).add(parts[i]);
    }
  }

  List<String> columns() {
    return columns;
  }

  /** Returns each tag that the row may stand for, or none if one of the columns is null. */
  List<String> fill(Row row) {
    List<List<String>> choices = new ArrayList<>();
    choices.add(List.of(literals.get(0)));
    for (int i = 0; i < columns.size(); i++) {
      choices.add(ColumnReadings.textsOf(row, columns.get(i)));
      choices.add(List.of(literals.get(i + 1)));
    }
    return Lists.transform(Lists.cartesianProduct(choices), texts -> String.join("", texts));
  }

  /** Accepts the tags of this form in which the column at a place matches a regular expression. */
  Predicate<String> matcherWith(int place, String regex) {
    StringBuilder whole = new StringBuilder(Pattern.quote(literals.get(0)));
    for (int i = 0; i < columns.size(); i++) {
      String literal = Pattern.quote(literals.get(i + 1));
      if (i == place) {
        whole.append("(?:").append(regex).append(')').append(literal);
      } else if (i == place - 1 || i == columns.size() - 1) {
        whole.append(".*").append(literal);
      } else {
        // The next column takes any text, so trying a later end here could only waste time.
        whole.append("(?>.*?").append(literal).append(')');
      }
    }
    return Pattern.compile(whole.toString(), Pattern.DOTALL).asMatchPredicate();
  }

  @Override
  public String toString() {
    return text;
  }
}
