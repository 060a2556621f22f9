package io.tieredcache.benchmarks.speed;

import com.google.common.xml.XmlEscapers;
import com.google.errorprone.annotations.FormatMethod;
import io.tieredcache.benchmarks.speed.Outcome.Comparison;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/**
 * A run's results as SVG: a bar for each comparison, on a logarithmic scale around parity. It
 * paints its own background, so it reads on any page whichever colour scheme the viewer prefers.
 */
final class Chart {
  private static final int WIDTH = 960;
  private static final int LEFT = 440;
  private static final int RIGHT = 760;
  private static final int TOP = 84;
  private static final int LINE = 22;
  private static final int MOST_GRID_LINES = 9;
  private static final String STYLE =
      """
      <style>
      text{font:12px system-ui,sans-serif;fill:#1f2328}.title{font-size:15px;font-weight:600}
      .note{fill:#59636e}.page{fill:#fff}.grid{stroke:#d1d9e0}
      .ahead{fill:#2f81d6}.behind{fill:#d9822b}
      @media(prefers-color-scheme:dark){text{fill:#f0f6fc}.note{fill:#9198a1}.page{fill:#0d1117}
      .grid{stroke:#3d444d}}
      </style>
      """;

  private final StringBuilder svg = new StringBuilder();
  private final int lowestPower;
  private final int highestPower;

  private record Bar(String label, Comparison best) {}

  private Chart(List<Bar> bars) {
    double least = 0.5;
    double most = 4;
    for (Bar bar : bars) {
      least = Math.min(least, bar.best().advantage());
      most = Math.max(most, bar.best().advantage());
    }
    lowestPower = (int) Math.floor(log2(least));
    highestPower = (int) Math.ceil(log2(most));
  }

  static String draw(List<Outcome> outcomes, String setting) {
    List<Bar> bars = new ArrayList<>();
    for (Outcome outcome : outcomes) {
      Metric metric = outcome.row.metrics.get(0);
      String label = outcome.row.title + (metric == Metric.THROUGHPUT ? "" : ": " + metric.label);
      outcome.againstBestPeer(metric).ifPresent(best -> bars.add(new Bar(label, best)));
    }
    return new Chart(bars).render(bars, setting);
  }

  private String render(List<Bar> bars, String setting) {
    int bottom = TOP + LINE * bars.size();
    add(
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 %d %d' role='img'>",
        WIDTH, bottom + 36);
    svg.append(STYLE);
    add("<rect class='page' width='100%%' height='100%%' rx='6'/>");
    text("title", 16, 26, "start", "Tiered Cache against the best peer: further right is better");
    text("note", 16, 46, "start", "Left of 1× the peer is ahead.");
    text("note", 16, bottom + 24, "start", setting);
    int step = 1 + (highestPower - lowestPower) / MOST_GRID_LINES;
    for (int power = lowestPower / step * step; power <= highestPower; power += step) {
      double ratio = Math.pow(2, power);
      line("grid", x(ratio), TOP - 4, bottom);
      text(
          "note",
          x(ratio),
          TOP - 10,
          "middle",
          (power < 0 ? "1/" + (1 << -power) : (1 << power) + "×"));
    }
    for (int i = 0; i < bars.size(); i++) {
      bar(bars.get(i), TOP + LINE * i);
    }
    return svg.append("</svg>\n").toString();
  }

  private void bar(Bar bar, int y) {
    double end = x(bar.best().advantage());
    text("label", LEFT - 12, y + 15, "end", bar.label());
    add(
        "<rect class='%s' x='%.1f' y='%d' width='%.1f' height='14'/>",
        bar.best().advantage() >= 1 ? "ahead" : "behind",
        Math.min(x(1), end),
        y + 4,
        Math.max(1, Math.abs(end - x(1))));

    text("label", RIGHT + 48, y + 15, "end", Metric.digits(bar.best().advantage()) + "×");
    text("note", RIGHT + 56, y + 15, "start", bar.best().peer());
  }

  private double x(double ratio) {
    return LEFT + (RIGHT - LEFT) * (log2(ratio) - lowestPower) / (highestPower - lowestPower);
  }

  private static double log2(double value) {
    return Math.log(value) / Math.log(2);
  }

  private void line(String style, double x, int top, int bottom) {
    add("<line class='%s' x1='%.1f' x2='%.1f' y1='%d' y2='%d'/>", style, x, x, top, bottom);
  }

  private void text(String style, double x, int y, String anchor, String content) {
    add(
        "<text class='%s' x='%.1f' y='%d' text-anchor='%s'>%s</text>",
        style, x, y, anchor, XmlEscapers.xmlContentEscaper().escape(content));
  }

  @FormatMethod
  private void add(String format, Object... arguments) {
    svg.append(String.format(Locale.ROOT, format, arguments)).append('\n');
  }
}
