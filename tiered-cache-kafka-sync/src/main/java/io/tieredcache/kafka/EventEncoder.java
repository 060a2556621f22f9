package io.tieredcache.kafka;

import static com.google.common.base.Preconditions.checkArgument;

import com.fasterxml.jackson.core.JsonGenerator;
import com.google.common.collect.Lists;
import io.tieredcache.spi.Change;
import io.tieredcache.spi.Event;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;

/** Writes one namespace's events, and joins them into records. */
final class EventEncoder {
  private static final byte[] TAIL = {']', '}'};

  private final byte[] head;

  EventEncoder(String namespace) {
    head =
        toBytes(
            json -> {
              json.writeStartObject();
              // First, so that other namespaces stop reading here.
              json.writeStringField("namespace", namespace);
              json.writeNumberField("v", EventFormat.VERSION);
              json.writeArrayFieldStart("events");
            });
  }

  /**
   * Returns the event as one part that fits a record, or as several if it has no term.
   *
   * @throws IllegalArgumentException if it is invalid, or numbered and too large
   */
  List<byte[]> encode(Event event) {
    EventFormat.checked(event);
    List<byte[]> parts = new ArrayList<>(1);
    addParts(event, event.changes(), parts);
    return parts;
  }

  /** Returns the record that holds the given parts. */
  byte[] join(List<byte[]> parts) {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    out.writeBytes(head);
    for (byte[] part : parts) {
      if (out.size() > head.length) {
        out.write(',');
      }
      out.writeBytes(part);
    }
    out.writeBytes(TAIL);
    return out.toByteArray();
  }

  private void addParts(Event event, List<Change> changes, List<byte[]> parts) {
    byte[] part = toBytes(json -> writeEvent(json, event, changes));
    if (head.length + part.length + TAIL.length <= EventFormat.MAX_RECORD_BYTES) {
      parts.add(part);
      return;
    }
    checkArgument(
        event.term() == 0,
        "An event of %s bytes does not fit a Kafka record of %s",
        part.length,
        EventFormat.MAX_RECORD_BYTES);
    for (List<Change> half : Lists.partition(changes, (changes.size() + 1) / 2)) {
      addParts(event, half, parts);
    }
  }

  private static void writeEvent(JsonGenerator json, Event event, List<Change> changes)
      throws IOException {
    json.writeStartObject();
    writeUnlessZero(json, "shard", event.shard());
    writeUnlessZero(json, "term", event.term());
    writeUnlessZero(json, "number", event.number());
    writeUnlessZero(json, "at", event.sentAtMillis());
    json.writeArrayFieldStart("changes");
    int start = 0;
    for (int end = 1; end <= changes.size(); end++) {
      if (end == changes.size() || !differOnlyInKey(changes.get(start), changes.get(end))) {
        writeRun(json, changes.subList(start, end));
        start = end;
      }
    }
    json.writeEndArray();
    json.writeEndObject();
  }

  private static boolean differOnlyInKey(Change a, Change b) {
    return a.key() != null
        && b.key() != null
        && a.kind() == b.kind()
        && a.cache().equals(b.cache())
        && a.owner() == b.owner()
        && a.holdMillis() == b.holdMillis();
  }

  private static void writeRun(JsonGenerator json, List<Change> run) throws IOException {
    Change first = run.get(0);
    json.writeStartObject();
    if (first.kind() != Change.Kind.INVALIDATE) {
      json.writeStringField("kind", EventFormat.KINDS.get(first.kind()));
    }
    json.writeStringField("cache", first.cache());
    if (first.key() == null) {
      json.writeBooleanField("all", true);
    } else if (run.size() == 1) {
      json.writeStringField("key", first.key());
    } else {
      json.writeArrayFieldStart("keys");
      for (Change change : run) {
        json.writeString(change.key());
      }
      json.writeEndArray();
    }
    writeUnlessZero(json, "owner", first.owner());
    writeUnlessZero(json, "hold", first.holdMillis());
    json.writeEndObject();
  }

  private static void writeUnlessZero(JsonGenerator json, String name, long value)
      throws IOException {
    if (value != 0) {
      json.writeNumberField(name, value);
    }
  }

  private static byte[] toBytes(Content content) {
    ByteArrayOutputStream out = new ByteArrayOutputStream(160);
    try (JsonGenerator json = EventFormat.JSON.createGenerator(out)) {
      content.writeTo(json);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return out.toByteArray();
  }

  private interface Content {
    void writeTo(JsonGenerator json) throws IOException;
  }
}
