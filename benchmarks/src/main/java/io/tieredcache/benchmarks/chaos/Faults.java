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
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The faults of a run, in lanes. Faults of one lane take turns; those of different lanes overlap.
 */
record Faults(
    Plan plan, Deployment redis, @Nullable KafkaServer kafka, Fleet fleet, Origin origin) {
  /** A frozen primary is replaced after 1.5 s, which is another fault's business. */
  private static final int BRIEF_FREEZE_MILLIS = 700;

  private static final String FLUSH = "flush Redis";
  private static final long DAY_MILLIS = Duration.ofDays(1).toMillis();

  /**
   * Returns each lane's faults in their order. Those of the topology come first, for short runs.
   */
  List<List<Fault>> lanes(Random random) {
    if (plan.purpose() == Purpose.COMPARE) {
      return List.of(List.of(new Fault("cut a node from Redis", this::cutAndAllowToReconnect)));
    }
    List<Fault> ofServers = new ArrayList<>(redis.faults());
    ofServers.addAll(shuffled(ofAnyServer(), random));
    List<List<Fault>> lanes = new ArrayList<>();
    lanes.add(ofServers);
    lanes.add(shuffled(ofRedisLinks(), random));
    lanes.add(shuffled(ofNodes(), random));
    if (kafka != null) {
      lanes.add(shuffled(ofKafka(kafka), random));
    }
    lanes.add(List.of(new Fault("lose, repeat and reorder messages", this::harmMessages)));
    return lanes;
  }

  private static List<Fault> shuffled(List<Fault> faults, Random random) {
    List<Fault> copy = new ArrayList<>(faults);
    Collections.shuffle(copy, random);
    return copy;
  }

  /** A soak's last third leaves Redis its data, so that the log has time to reach its cap. */
  boolean allows(Fault fault, double progress) {
    boolean mayEmptyRedis =
        fault.name().equals(FLUSH)
            || redis.faults().stream().anyMatch(other -> other.name().equals(fault.name()));
    return !(plan.purpose() == Purpose.SOAK && mayEmptyRedis && progress > 2.0 / 3);
  }

  private List<Fault> ofAnyServer() {
    // The topology's hardest fault comes twice as often.
    return List.of(
        new Fault("freeze Redis", this::freezeRedis),
        new Fault(FLUSH, this::flushRedis),
        redis.faults().get(0));
  }

  private List<Fault> ofRedisLinks() {
    return List.of(
        new Fault("cut a node from Redis", incident -> partitionRedis(incident, Link::cut)),
        new Fault(
            "hold a node's requests to Redis",
            incident -> partitionRedis(incident, link -> link.freeze(Direction.TO_SERVER))),
        new Fault(
            "hold Redis's replies to a node",
            incident -> partitionRedis(incident, link -> link.freeze(Direction.TO_CLIENT))));
  }

  private List<Fault> ofKafka(KafkaServer broker) {
    return List.of(
        new Fault("cut a node from Kafka", incident -> partitionKafka(incident, Link::cut)),
        new Fault(
            "hold a node's requests to Kafka",
            incident -> partitionKafka(incident, link -> link.freeze(Direction.TO_SERVER))),
        new Fault(
            "hold Kafka's replies to a node",
            incident -> partitionKafka(incident, link -> link.freeze(Direction.TO_CLIENT))),
        new Fault("freeze Kafka", incident -> stopKafka(incident, broker::freeze, broker::thaw)),
        new Fault("kill Kafka", incident -> stopKafka(incident, broker::kill, broker::restart)));
  }

  private List<Fault> ofNodes() {
    return List.of(
        new Fault("kill a node in the middle of commits", this::killNode),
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

  /** Every product has the same time to reconnect, however soon it says that it has. */
  private void cutAndAllowToReconnect(Incident incident) {
    incident.during(
        Kind.REDIS_SILENT,
        incident.victim(),
        () -> partitionRedis(incident, Link::cut),
        () -> incident.pause(Timeline.RECONNECTING / Entry.MILLISECOND));
  }

  /** Nothing is noted in the history, because no promise is excused by it. */
  private void harmMessages(Incident incident) {
    fleet.messages.setActive(true);
    incident.pause(incident.random().nextInt(4_000, 5_500));
    fleet.messages.setActive(false);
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
    incident.during(Kind.REDIS_LOST_DATA, ALL, () -> server.command("FLUSHALL"));
  }

  private void partitionKafka(Incident incident, Consumer<Link> harm) {
    Link link = fleet.kafkaLink(incident.victim());
    harm.accept(link);
    incident.during(Kind.KAFKA_SURELY_CUT, incident.victim(), incident::hold);
    link.restore();
  }

  private static void stopKafka(Incident incident, Runnable stop, Runnable resume) {
    stop.run();
    incident.during(Kind.KAFKA_SURELY_CUT, ALL, incident::hold);
    resume.run();
  }

  private void killNode(Incident incident) {
    int slot = plan.purpose() == Purpose.SOAK ? Soak.LONG_LIVED : incident.victim();
    fleet.tell(slot, "hang");
    fleet.replace(slot, incident.history(), origin);
  }

  private void freezeNode(Incident incident) {
    ChildJvm node = fleet.node(incident.victim());
    int millis = incident.random().nextInt(3_000, 5_000); // Well past the bound of P3.
    incident.during(
        Kind.STALLED, incident.victim(), node::freeze, () -> incident.pause(millis), node::thaw);
  }

  /** The skew stays until the node's next one. */
  private void skewClocks(Incident incident) {
    int slot = incident.random().nextInt(Fleet.SLOTS);
    String skew =
        "skew "
            + incident.random().nextDouble(SkewedClock.SLOWEST, SkewedClock.FASTEST)
            + (" " + incident.random().nextLong(1_000, 60_000))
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
