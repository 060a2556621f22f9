package io.tieredcache.benchmarks.speed;

import static io.tieredcache.benchmarks.peers.Product.OURS;
import static io.tieredcache.benchmarks.speed.Metric.CPU;
import static io.tieredcache.benchmarks.speed.Metric.P99;
import static io.tieredcache.benchmarks.speed.Shape.STANDARD;

import io.tieredcache.benchmarks.peers.Node;
import io.tieredcache.benchmarks.peers.Product;
import io.tieredcache.testkit.Link;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;

/** The standard data with one factor varied at a time, through each {@link Api}. */
final class WideSuite implements Suite {
  private static final Shape<Long> LONG_KEYS = STANDARD.withKeyType(Long.class, id -> id);
  private static final Shape<OrderKey> RECORD_KEYS =
      STANDARD.withKeyType(OrderKey.class, id -> new OrderKey("acme", id));
  private static final Shape<String> SMALL = STANDARD.withValueBytes(20);
  private static final Shape<String> LARGE = STANDARD.withValueBytes(1 << 20).withKeys(100);
  private static final Shape<String> MANY = SMALL.withKeys(10_000_000);
  private static final int HOT_KEYS = 1 << 10;
  private static final String MATRIX = "Other keys, values and sizes";
  private static final String FEW_KEYS = "ours:10k-keys";

  private static final List<Factor> FACTORS =
      List.of(
          new Factor("standard", "String keys, 200 B", STANDARD),
          new Factor("long-key", "Long keys", LONG_KEYS),
          new Factor("record-key", "Record keys", RECORD_KEYS),
          new Factor("value-20b", "20 B values", SMALL),
          new Factor("value-10kb", "10 KB values", STANDARD.withValueBytes(10 << 10)),
          new Factor("value-1mb", "1 MB values", LARGE),
          new Factor("caches-200", "200 caches", STANDARD.withCaches(200)),
          new Factor("delay-1ms", "1 ms of delay", STANDARD, Duration.ofMillis(1)));

  private record Factor(String name, String title, Shape<?> shape, Duration delay) {
    Factor(String name, String title, Shape<?> shape) {
      this(name, title, shape, Duration.ZERO);
    }

    /** The delay begins after the fill, which some do one key at a time. */
    Measurement measure(Trial trial, Api.Contender contender) {
      if (delay.isZero()) {
        return contender.open(trial, shape).filled().time();
      }
      Link link = trial.linkToRedis();
      Api.Calls calls = contender.open(trial.through(link), shape).filled();
      link.delay(delay);
      return calls.time();
    }
  }

  @Override
  public String name() {
    return "wide";
  }

  @Override
  public String title() {
    return "Other work through the builder";
  }

  @Override
  public List<Row> rows() {
    List<Row> rows = new ArrayList<>();
    String text = Shape.text(STANDARD.valueBytes());
    rows.add(
        L1Suite.hits(
            "l1-long", "L1 hit, Long keys", LONG_KEYS.withKeys(HOT_KEYS), String.class, text));
    rows.add(
        L1Suite.hits(
            "l1-record",
            "L1 hit, record keys",
            RECORD_KEYS.withKeys(HOT_KEYS),
            String.class,
            text));
    rows.add(
        L1Suite.hits(
            "l1-bean",
            "L1 hit, a bean, which only Tiered Cache copies",
            STANDARD.withKeys(HOT_KEYS),
            Article.class,
            new Article()));
    rows.add(
        Row.named("memory", "Memory an entry, backup included")
            .products(Product.PEERS, product -> trial -> LocalWorkloads.memory(trial, product))
            .shows(Metric.HEAP, Metric.REDIS));
    rows.add(
        Row.named("behind-large", "Small L2 hits, 1 caller, while another reads 1 MB values")
            .products(Api.PEERS, product -> trial -> behindLarge(trial, product))
            .shows(P99));
    rows.add(
        Row.named("idle", "An idle node")
            .products(Api.PEERS, product -> trial -> LocalWorkloads.idle(trial, product))
            .shows(CPU));
    for (Api api : Api.ALL) {
      FACTORS.forEach(factor -> rows.add(varied(api, factor)));
    }
    Api.Contender hibernate = Api.HIBERNATE.ours();
    Row.Workload tenfold = trial -> hibernate.open(trial, SMALL.withKeys(100_000)).filled().time();
    rows.add(scaled(Api.HIBERNATE, "keys-100k", "100 thousand keys", tenfold, hibernate));
    rows.add(onManyKeys(Api.BUILDER, Api.BUILDER.ours()));
    rows.add(onManyKeys(Api.ASYNC, Api.ASYNC.ours()));
    rows.add(onManyKeys(Api.JCACHE, Api.JCACHE.ours()));
    rows.add(onManyKeys(Api.SPRING, Api.TYPED_SPRING));
    return rows;
  }

  private static Row varied(Api api, Factor factor) {
    Row row =
        Row.inMatrix(api.name() + "/" + factor.name(), factor.title(), api.title())
            .ours(trial -> factor.measure(trial, api.ours()))
            .under(MATRIX);
    api.peers().forEach((name, peer) -> row.peer(name, trial -> factor.measure(trial, peer)));
    return row;
  }

  /** A fill takes a minute or more for each contender, so ours runs only against itself. */
  private static Row scaled(
      Api api, String name, String title, Row.Workload many, Api.Contender ours) {
    return Row.inMatrix(api.name() + "/" + name, title + ", against our 10 thousand", api.title())
        .ours(many)
        .peer(FEW_KEYS, trial -> ours.open(trial, SMALL).filled().time())
        .under(MATRIX);
  }

  private static Row onManyKeys(Api api, Api.Contender ours) {
    Row.Workload many =
        trial -> {
          storeManyKeysOnce(trial);
          return ours.open(trial.lasting(), MANY).time();
        };
    return scaled(api, "keys-10m", "10 million keys", many, ours);
  }

  private static void storeManyKeysOnce(Trial trial) throws Exception {
    try (Trial lasting = trial.lasting()) {
      var data = Dataset.of(lasting.open(OURS), MANY);
      if (data.cache(0).get(MANY.key(MANY.keys() - 1)) == null) {
        data.filled();
      }
    }
  }

  private static Measurement behindLarge(Trial trial, Product product) {
    Node node = trial.open(product);
    var small = Dataset.of(node, STANDARD).filled();
    var large = Dataset.of(node, LARGE.named("large")).filled();
    AtomicBoolean done = new AtomicBoolean();
    CompletableFuture<Void> largeReads =
        CompletableFuture.runAsync(
            () -> {
              for (long number = 0; !done.get(); number++) {
                large.read(number);
              }
              large.checkReadsMissedL1();
            },
            task -> new Thread(task, "large-reads").start());
    try {
      return Workloads.l2Hits(trial, small, 1);
    } finally {
      done.set(true);
      largeReads.join();
    }
  }
}
