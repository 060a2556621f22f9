package io.tieredcache.benchmarks.speed;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;

/** An ordinary mutable bean of about 200 bytes. */
final class Article implements Serializable {
  private static final long serialVersionUID = 1;
  // Codecs run the constructor for each copy, so it must be cheap.
  private static final String NAME = Shape.text(30);
  private static final String DESCRIPTION = Shape.text(140);

  long id = 42;
  long priceInCents = 1_999;
  String name = NAME;
  String description = DESCRIPTION;
  List<String> tags = new ArrayList<>(List.of("kitchen", "sale"));
}
