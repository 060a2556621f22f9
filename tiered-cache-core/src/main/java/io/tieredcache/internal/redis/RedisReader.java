package io.tieredcache.internal.redis;

import static io.tieredcache.internal.redis.transport.PlainClient.resultOf;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import com.google.common.primitives.Bytes;
import io.tieredcache.StoreException;
import io.tieredcache.internal.format.KeyLayout;
import io.tieredcache.internal.format.LogFormat;
import io.tieredcache.internal.format.ShardHead;
import io.tieredcache.internal.format.StoredRecord;
import io.tieredcache.internal.format.Uint48;
import io.tieredcache.internal.l2.L2Reader;
import io.tieredcache.internal.l2.Store;
import io.tieredcache.internal.redis.transport.PlainClient;
import io.tieredcache.internal.redis.transport.RedisErrors;
import io.tieredcache.internal.redis.transport.Topology;
import io.tieredcache.internal.redis.transport.WireCommand;
import io.tieredcache.internal.redis.transport.WireCommand.Verb;
import java.net.URLDecoder;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Reads a namespace with plain commands that every node is allowed. It runs no script, because
 * opening a session may start a term or an epoch.
 */
final class RedisReader implements L2Reader {
  /** Where scripts may not call TIME, the shard's hash expires then; see head.lua. */
  private static final long END_OF_TIME = 1L << 46;

  /** What Redis needs for a key besides its name and value, as the sweep reckons it. */
  private static final int RECORD_OVERHEAD_BYTES = 100;

  /** The longest header, and a byte that shows whether a body follows. */
  private static final int LAST_HEADER_BYTE = 32;

  private final PlainClient client;
  private final KeyLayout layout;

  RedisReader(PlainClient client, KeyLayout layout) {
    this.client = client;
    this.layout = layout;
  }

  @Override
  public int shards() {
    return layout.shards();
  }

  @Override
  public int shardOf(String key) {
    return layout.shardOf(key);
  }

  @Override
  public Found find(String cache, String key) {
    int shard = shardOf(key);
    byte[] cacheKey = layout.cacheKey(shard, cache).getBytes(UTF_8);
    byte[] name = KeyLayout.recordKey(cacheKey, key);
    List<WireCommand> answers =
        client.ask(slotOf(shard), List.of(() -> Verb.MGET.with(name), () -> Verb.PTTL.with(name)));
    byte[] bytes = stringsOf(answers.get(0)).get(0);
    long now = now(shard);
    long generation = generationOf(shard, cacheKey);
    StoredRecord valid = bytes == null ? null : StoredRecord.peeked(bytes, generation, now);
    return new Found(
        valid == null && bytes != null ? StoredRecord.parse(bytes) : valid,
        valid == null,
        now,
        now + numberOf(answers.get(1)),
        lockedUntil(shard, name, cacheKey));
  }

  /** Returns -1, which no record has, if the shard is missing. */
  private long generationOf(int shard, byte[] cacheKey) {
    List<byte @Nullable []> fields =
        fields(shard, List.of(ShardHead.FIELD, field(ShardHead.GENERATION_PREFIX, cacheKey)));
    ShardHead head = ShardHead.parse(fields.get(0));
    byte[] own = fields.get(1);
    return head == null ? -1 : own == null ? head.epoch() : Uint48.read(own, 0);
  }

  private long lockedUntil(int shard, byte[]... names) {
    long until = 0;
    List<byte[]> locks = Stream.of(names).map(name -> field(ShardHead.LOCK_PREFIX, name)).toList();
    for (byte[] owners : fields(shard, locks)) {
      for (int at = Uint48.BYTES; owners != null && at < owners.length; at += 2 * Uint48.BYTES) {
        until = Math.max(until, Uint48.read(owners, at));
      }
    }
    return until;
  }

  private long now(int shard) {
    int slot = slotOf(shard);
    long left = numberOf(client.ask(slot, () -> Verb.PTTL.with(layout.stateKey(shard))));
    if (left >= 0) {
      return END_OF_TIME - left;
    }
    List<Long> time =
        stringsOf(client.ask(slot, Verb.TIME::with)).stream()
            .map(part -> Long.valueOf(new String(requireNonNull(part), UTF_8)))
            .toList();
    return time.get(0) * 1000 + time.get(1) / 1000;
  }

  @Override
  public @Nullable LogRange logRange(int shard) {
    byte[] bytes = fields(shard, List.of(ShardHead.FIELD)).get(0);
    ShardHead head = ShardHead.parse(bytes);
    if (bytes != null && head == null) {
      throw new StoreException("the namespace is stored in a format that this version lacks", null);
    }
    return head == null
        ? null
        : new LogRange(head.epoch(), head.term(), head.oldest(), head.latest(), head.logBytes());
  }

  @Override
  public List<Logged> log(int shard, long first, long last) {
    List<byte @Nullable []> entries =
        fields(shard, LongStream.rangeClosed(first, last).mapToObj(n -> field("l", n)).toList());
    List<Logged> found = new ArrayList<>();
    for (int i = 0; i < entries.size(); i++) {
      byte[] entry = entries.get(i);
      if (entry != null) {
        found.add(decode(shard, first + i, entry));
      }
    }
    return found;
  }

  private Logged decode(int shard, long number, byte[] entry) {
    try {
      return new Logged(
          number,
          LogFormat.writerOf(entry),
          LogFormat.changesOf(layout.stateKey(shard), entry),
          LogFormat.isSummary(entry));
    } catch (IllegalArgumentException damaged) {
      return new Logged(number, 0, List.of(), false); // It must not hide the other entries.
    }
  }

  /** Reads what register.lua writes. */
  @Override
  public List<Registration> registrations() {
    byte[] index = fields(0, List.of("nodes")).get(0);
    List<Registration> found = new ArrayList<>();
    if (index == null) {
      return found;
    }
    List<Long> all =
        IntStream.range(0, index.length / Uint48.BYTES)
            .mapToObj(i -> Uint48.read(index, i * Uint48.BYTES))
            .toList();
    long now = now(0);
    for (List<Long> ids : Lists.partition(all, Store.MAX_BATCH)) {
      List<byte @Nullable []> values = fields(0, Lists.transform(ids, id -> field("n", id)));
      for (int i = 0; i < ids.size(); i++) {
        byte[] value = values.get(i);
        if (value != null && value.length >= Uint48.BYTES) {
          String status = new String(value, Uint48.BYTES, value.length - Uint48.BYTES, UTF_8);
          found.add(new Registration(ids.get(i), Math.max(0, now - Uint48.read(value, 0)), status));
        }
      }
    }
    return found;
  }

  @Override
  public boolean scan(long limit, Consumer<Sized> consumer) {
    boolean complete = true;
    for (int shard = 0; shard < shards(); shard++) {
      complete &= scan(shard, limit, consumer);
    }
    return complete;
  }

  private boolean scan(int shard, long limit, Consumer<Sized> consumer) {
    String prefix = layout.stateKey(shard) + ":";
    String cursor = ScanPage.START;
    for (long seen = 0; seen < limit; seen += ScanPage.KEYS_PER_PAGE) {
      String from = cursor;
      WireCommand scan = client.ask(slotOf(shard), () -> ScanPage.command(prefix, from));
      Throwable error = scan.error();
      if (error != null && RedisErrors.isRefusal(error)) {
        return false;
      }
      ScanPage page = ScanPage.of(scan);
      if (!page.keys().isEmpty()) {
        measure(shard, prefix.length(), page.keys(), consumer);
      }
      if (page.isLast()) {
        return true;
      }
      cursor = page.cursor();
    }
    return false;
  }

  private void measure(int shard, int cacheAt, List<byte[]> names, Consumer<Sized> consumer) {
    List<Supplier<WireCommand>> commands = new ArrayList<>();
    for (byte[] name : names) {
      commands.add(() -> Verb.GETRANGE.with(name, 0, LAST_HEADER_BYTE));
      commands.add(() -> Verb.STRLEN.with(name));
    }
    List<WireCommand> answers = client.ask(slotOf(shard), commands);
    long now = now(shard);
    Map<String, Long> generations = new HashMap<>();
    for (int i = 0; i < names.size(); i++) {
      String name = new String(names.get(i), UTF_8);
      int cacheEnd = name.indexOf(':', cacheAt);
      // Anything else is no record, or has just been removed.
      if (cacheEnd > 0
          && answers.get(2 * i).result() instanceof byte[] start
          && answers.get(2 * i + 1).result() instanceof Long length
          && StoredRecord.parse(start) != null) {
        byte[] cacheKey = Arrays.copyOf(names.get(i), cacheEnd);
        String cache = URLDecoder.decode(name.substring(cacheAt, cacheEnd), UTF_8);
        long generation = generations.computeIfAbsent(cache, c -> generationOf(shard, cacheKey));
        long bytes = names.get(i).length + length + RECORD_OVERHEAD_BYTES;
        consumer.accept(Sized.of(cache, bytes, StoredRecord.peeked(start, generation, now), now));
      }
    }
  }

  @Override
  public ServerMemory serverMemory() {
    long used = 0;
    long max = 0;
    for (int shard : oneShardOfEachPrimary()) {
      ServerInfo info = ServerInfo.of(client.ask(slotOf(shard), () -> Verb.INFO.with("memory")));
      used += info.usedBytes();
      max += info.maxBytes();
    }
    return new ServerMemory(used, max);
  }

  List<Integer> oneShardOfEachPrimary() {
    List<Integer> chosen = new ArrayList<>();
    for (int shard = 0; shard < shards(); shard++) {
      int slot = slotOf(shard);
      if (chosen.stream().noneMatch(other -> client.haveSamePrimary(slot, slotOf(other)))) {
        chosen.add(shard);
      }
    }
    return chosen;
  }

  int slotOf(int shard) {
    return Topology.slotOf(layout.tagOf(shard));
  }

  private List<byte @Nullable []> fields(int shard, List<?> names) {
    Object[] words = Stream.concat(Stream.of(layout.stateKey(shard)), names.stream()).toArray();
    return stringsOf(client.ask(slotOf(shard), () -> Verb.HMGET.with(words)));
  }

  private static byte[] field(String prefix, byte[] rest) {
    return Bytes.concat(prefix.getBytes(UTF_8), rest);
  }

  private static byte[] field(String prefix, long number) {
    ByteBuffer rest = ByteBuffer.allocate(Uint48.BYTES);
    Uint48.write(rest, number);
    return field(prefix, rest.array());
  }

  @SuppressWarnings("unchecked") // It is called only for commands that return a list of strings.
  private static List<byte @Nullable []> stringsOf(WireCommand answered) {
    return (List<byte @Nullable []>) requireNonNull(resultOf(answered));
  }

  private static long numberOf(WireCommand answered) {
    return (Long) requireNonNull(resultOf(answered));
  }

  @Override
  public void close() {
    client.close();
  }
}
