package io.tieredcache.benchmarks.chaos;

import static io.tieredcache.benchmarks.chaos.Entry.ALL;

import io.tieredcache.benchmarks.chaos.Entry.Kind;
import io.tieredcache.benchmarks.chaos.Plan.Purpose;
import io.tieredcache.testkit.ChildJvm;
import io.tieredcache.testkit.KafkaServer;
import io.tieredcache.testkit.Link;
import io.tieredcache.testkit.Link.Direction;
import io.tieredcache.testkit.RedisServer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/**
 * The faults of a run, in lanes. Faults of one lane take turns; those of different lanes overlap.
 */
record Faults(Plan plan, Deployment redis, KafkaServer kafka, Fleet fleet, Origin origin) {
  /** A frozen primary is replaced after 1.5 s, which is another fault's business. */
  private static final int BRIEF_FREEZE_MILLIS = 700;

  private static final String FLUSH = "flush Redis";
  private static final long DAY_MILLIS = Duration.ofDays(1).toMillis();

  List<List<Fault>> lanes() {
    Fault cut = new Fault("cut a node from Redis", incident -> partitionRedis(incident, Link::cut));
    return plan.purpose() == Purpose.COMPARE
        ? List.of(List.of(cut))
        : List.of(ofRedis(cut), ofKafka(), ofNodes());
  }

  /** A soak's last third leaves Redis its data, so that the log has time to reach its cap. */
  boolean allows(Fault fault, double progress) {
    boolean mayEmptyRedis =
        fault.name().equals(FLUSH)
            || redis.faults().stream().anyMatch(other -> other.name().equals(fault.name()));
    return !(plan.purpose() == Purpose.SOAK && mayEmptyRedis && progress > 2.0 / 3);
  }

  private List<Fault> ofRedis(Fault cut) {
    List<Fault> faults = new ArrayList<>(redis.faults());
    faults.add(cut);
    faults.add(
        new Fault(
            "hold a node's requests to Redis",
            incident -> partitionRedis(incident, link -> link.freeze(Direction.TO_SERVER))));
    faults.add(
        new Fault(
            "hold Redis's replies to a node",
            incident -> partitionRedis(incident, link -> link.freeze(Direction.TO_CLIENT))));
    faults.add(new Fault("freeze Redis", this::freezeRedis));
    faults.add(new Fault(FLUSH, this::flushRedis));
    faults.add(redis.faults().get(0)); // A lost tail is the hardest, so it comes twice as often.
    return faults;
  }

  private List<Fault> ofKafka() {
    return List.of(
        new Fault("cut a node from Kafka", incident -> partitionKafka(incident, Link::cut)),
        new Fault(
            "hold a node's requests to Kafka",
            incident -> partitionKafka(incident, link -> link.freeze(Direction.TO_SERVER))),
        new Fault(
            "hold Kafka's replies to a node",
            incident -> partitionKafka(incident, link -> link.freeze(Direction.TO_CLIENT))),
        new Fault("freeze Kafka", this::freezeKafka),
        new Fault("kill Kafka", this::killKafka));
  }

  private List<Fault> ofNodes() {
    return List.of(
        new Fault("kill a node", this::killNode),
        new Fault("freeze a node", this::freezeNode),
        new Fault("skew a node's clocks", this::skewClocks),
        new Fault("slow the origin", incident -> breakOrigin(incident, Origin.Mode.SLOW)),
        new Fault("fail the origin", incident -> breakOrigin(incident, Origin.Mode.FAILING)));
  }

  private void partitionRedis(Incident incident, Consumer<Link> harm) {
    int victim = incident.victim();
    List<Link> links = fleet.redisLinks(victim);
    incident.during(
        Kind.REDIS_GONE,
        victim,
        () -> links.forEach(harm),
        () -> incident.during(Kind.REDIS_SURELY_CUT, victim, incident::hold),
        () -> links.forEach(Link::restore));
  }

  private void freezeRedis(Incident incident) {
    RedisServer server = incident.anyOf(redis.primaries());
    Runnable hold =
        plan.topology() == Topology.SINGLE
            ? () -> incident.during(Kind.REDIS_SURELY_CUT, ALL, incident::hold)
            : () -> incident.pause(BRIEF_FREEZE_MILLIS);
    incident.during(Kind.REDIS_SILENT, ALL, server::freeze, hold, server::thaw);
  }

  private void flushRedis(Incident incident) {
    RedisServer server = incident.anyOf(redis.primaries());
    incident.during(Kind.REDIS_FLUSHED, ALL, () -> server.command("FLUSHALL"));
  }

  private void partitionKafka(Incident incident, Consumer<Link> harm) {
    Link link = fleet.kafkaLink(incident.victim());
    harm.accept(link);
    incident.during(Kind.KAFKA_SURELY_CUT, incident.victim(), incident::hold);
    link.restore();
  }

  private void freezeKafka(Incident incident) {
    kafka.freeze();
    incident.during(Kind.KAFKA_SURELY_CUT, ALL, incident::hold);
    kafka.thaw();
  }

  private void killKafka(Incident incident) {
    kafka.kill();
    incident.during(Kind.KAFKA_SURELY_CUT, ALL, incident::hold);
    kafka.restart();
  }

  private void killNode(Incident incident) {
    int slot = plan.purpose() == Purpose.SOAK ? Soak.LONG_LIVED : incident.victim();
    fleet.replace(slot, incident.history(), origin);
  }

  private void freezeNode(Incident incident) {
    ChildJvm node = fleet.node(incident.victim());
    incident.during(Kind.STALLED, incident.victim(), node::freeze, incident::hold, node::thaw);
  }

  /** The skew stays until the node's next one. */
  private void skewClocks(Incident incident) {
    int slot = incident.random().nextInt(Fleet.SLOTS);
    String skew =
        "skew "
            + incident.random().nextDouble(0.7, 1.5)
            + (" " + incident.random().nextLong(60_000))
            + (" " + incident.random().nextLong(-DAY_MILLIS, DAY_MILLIS));
    incident.during(Kind.CLOCK_JUMPED, slot, () -> fleet.tell(slot, skew));
  }

  private void breakOrigin(Incident incident, Origin.Mode mode) {
    incident.during(
        Kind.ORIGIN_FAULTY,
        ALL,
        () -> origin.setMode(mode),
        incident::hold,
        () -> origin.setMode(Origin.Mode.WELL));
  }
}
