package io.tieredcache.kafka;

import static com.google.common.base.Preconditions.checkArgument;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.google.common.collect.Lists;
import io.tieredcache.spi.Change;
import io.tieredcache.spi.Change.Kind;
import io.tieredcache.spi.Event;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads one record, whether a node or an outside producer wrote it. */
final class EventDecoder {
  /** An outside producer's keys are delivered in events no larger than a node's own. */
  private static final int KEYS_PER_EVENT = 1_000;

  private final JsonParser json;

  private EventDecoder(JsonParser json) {
    this.json = json;
  }

  /**
   * Returns the record's events, or none if it names another namespace.
   *
   * @throws IOException if the record is malformed
   */
  static List<Event> decode(byte @Nullable [] record, String namespace) throws IOException {
    if (record == null || record.length > EventFormat.MAX_RECORD_BYTES) {
      throw new IOException("The record has no value, or is too large");
    }
    // Jackson's own decoding guesses the charset, and lets some invalid UTF-8 through.
    CharBuffer text = UTF_8.newDecoder().decode(ByteBuffer.wrap(record));
    try (JsonParser json = EventFormat.JSON.createParser(text.array(), 0, text.limit())) {
      return new EventDecoder(json).readRecord(namespace);
    } catch (IllegalArgumentException e) {
      throw new IOException(e.getMessage(), e);
    }
  }

  private List<Event> readRecord(String namespace) throws IOException {
    List<Event> events = new ArrayList<>();
    Target shortForm = new Target();
    List<String> tags = new ArrayList<>(0);
    json.nextToken();
    expect(JsonToken.START_OBJECT);
    while (nextField()) {
      switch (json.currentName()) {
        case "namespace" -> {
          if (!readString().equals(namespace)) {
            return List.of();
          }
        }
        case "v" -> checkArgument(readLong() == EventFormat.VERSION, "Unknown format version");
        case "events" -> {
          expect(JsonToken.START_ARRAY);
          while (nextElement()) {
            events.add(readEvent());
          }
        }
        case "tag", "tags" -> readTags(tags);
        default -> shortForm.readField();
      }
    }
    checkArgument(json.nextToken() == null, "Text follows the record's object");
    List<Change> changes = new ArrayList<>();
    boolean hasShortForm =
        tags.isEmpty() ? events.isEmpty() || shortForm.cache != null : shortForm.hasKeys();
    if (hasShortForm) {
      shortForm.addChanges(Kind.INVALIDATE, 0, 0, changes);
    }
    tags.forEach(tag -> changes.add(new Change(Kind.INVALIDATE, Change.TAG_CACHE, tag)));
    for (List<Change> some : Lists.partition(changes, KEYS_PER_EVENT)) {
      events.add(EventFormat.checked(new Event(0, 0, 0, 0, List.copyOf(some))));
    }
    return events;
  }

  private Event readEvent() throws IOException {
    int shard = 0;
    long term = 0;
    long number = 0;
    long sentAt = 0;
    List<Change> changes = new ArrayList<>(1);
    expect(JsonToken.START_OBJECT);
    while (nextField()) {
      switch (json.currentName()) {
        case "shard" -> {
          expect(JsonToken.VALUE_NUMBER_INT);
          shard = json.getIntValue();
        }
        case "term" -> term = readLong();
        case "number" -> number = readLong();
        case "at" -> sentAt = readLong();
        case "changes" -> {
          expect(JsonToken.START_ARRAY);
          while (nextElement()) {
            readChanges(changes);
          }
        }
        default -> json.skipChildren();
      }
    }
    return EventFormat.checked(new Event(shard, term, number, sentAt, List.copyOf(changes)));
  }

  private void readChanges(List<Change> changes) throws IOException {
    Kind kind = Kind.INVALIDATE;
    long owner = 0;
    long hold = 0;
    Target target = new Target();
    expect(JsonToken.START_OBJECT);
    while (nextField()) {
      switch (json.currentName()) {
        case "kind" -> kind = EventFormat.KINDS.inverse().get(readString());
        case "owner" -> owner = readLong();
        case "hold" -> hold = readLong();
        default -> target.readField();
      }
    }
    if (kind == null) {
      // A later version's change may affect more than the keys that it names, if it names any.
      target.widenToWholeCache();
      kind = Kind.INVALIDATE;
    }
    boolean isLock = kind == Kind.LOCK || kind == Kind.UNLOCK;
    target.addChanges(kind, isLock ? owner : 0, isLock ? hold : 0, changes);
  }

  /** Moves to the value of the object's next field. A field that is null counts as absent. */
  private boolean nextField() throws IOException {
    while (json.nextToken() == JsonToken.FIELD_NAME) {
      if (json.nextToken() != JsonToken.VALUE_NULL) {
        return true;
      }
    }
    return false;
  }

  private boolean nextElement() throws IOException {
    return json.nextToken() != JsonToken.END_ARRAY;
  }

  private String readString() throws IOException {
    expect(JsonToken.VALUE_STRING);
    return json.getText();
  }

  private long readLong() throws IOException {
    expect(JsonToken.VALUE_NUMBER_INT);
    return json.getLongValue();
  }

  private String readKey() throws IOException {
    return json.hasToken(JsonToken.VALUE_NUMBER_INT)
        ? json.getNumberValue().toString()
        : readString();
  }

  /** What is no tag is ignored, since producers were free to use these fields for anything. */
  private void readTags(List<String> tags) throws IOException {
    if (json.hasToken(JsonToken.START_ARRAY)) {
      while (nextElement()) {
        readTag(tags);
      }
    } else {
      readTag(tags);
    }
  }

  private void readTag(List<String> tags) throws IOException {
    if (json.hasToken(JsonToken.VALUE_STRING) || json.hasToken(JsonToken.VALUE_NUMBER_INT)) {
      tags.add(readKey());
    } else {
      json.skipChildren();
    }
  }

  private void expect(JsonToken token) {
    checkArgument(json.hasToken(token), "Expected %s but found %s", token, json.currentToken());
  }

  /** The fields that say what changed: a cache, and some keys or all. */
  private final class Target {
    private final List<String> keys = new ArrayList<>(1);
    private @Nullable String cache;
    private boolean all;

    void readField() throws IOException {
      switch (json.currentName()) {
        case "cache" -> cache = readString();
        case "all" -> all = json.getBooleanValue();
        case "key" -> keys.add(readKey());
        case "keys" -> {
          expect(JsonToken.START_ARRAY);
          while (nextElement()) {
            keys.add(readKey());
          }
        }
        default -> json.skipChildren();
      }
    }

    boolean hasKeys() {
      return all || !keys.isEmpty();
    }

    void widenToWholeCache() {
      keys.clear();
      all = true;
    }

    void addChanges(Kind kind, long owner, long hold, List<Change> changes) {
      if (cache == null || all != keys.isEmpty()) {
        throw new IllegalArgumentException("A change needs a cache, and either keys or all:true");
      }
      if (all) {
        changes.add(new Change(kind, cache, null, owner, hold));
      }
      for (String key : keys) {
        changes.add(new Change(kind, cache, key, owner, hold));
      }
    }
  }
}
