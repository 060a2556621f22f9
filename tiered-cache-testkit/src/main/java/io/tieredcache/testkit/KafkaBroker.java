package io.tieredcache.testkit;

import java.io.IOException;
import kafka.server.KafkaConfig;
import kafka.server.KafkaRaftServer;
import kafka.tools.StorageTool;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.common.utils.Utils;

/** The program of the broker's JVM: formats the storage, starts Kafka, and prints a line. */
final class KafkaBroker {
  private KafkaBroker() {}

  public static void main(String[] args) {
    try {
      start(args[0], args[1]);
      System.out.println(ChildJvm.READY);
    } catch (IOException | RuntimeException e) {
      System.err.println(Utils.stackTrace(e));
      Runtime.getRuntime().halt(1);
    }
  }

  private static void start(String configFile, String clusterId) throws IOException {
    String[] format = {"format", "--ignore-formatted", "-c", configFile, "-t", clusterId};
    StorageTool.execute(format, System.err);
    new KafkaRaftServer(KafkaConfig.fromProps(Utils.loadProps(configFile)), Time.SYSTEM).startup();
  }
}
