package io.tieredcache.kafka;

import java.util.List;
import java.util.stream.IntStream;
import org.apache.kafka.common.TopicPartition;

/**
 * A topic as a broker last described it.
 *
 * @param stream the topic's id, which alone shows that it was recreated
 */
record Layout(String topic, String stream, int partitionCount) {

  List<TopicPartition> partitions(int count) {
    return IntStream.range(0, count).mapToObj(i -> new TopicPartition(topic, i)).toList();
  }
}
