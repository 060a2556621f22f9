package io.tieredcache.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.Socket;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Just enough of the Redis protocol to inspect a server without a client library. */
final class Resp {
  private final Socket socket;
  private final DataInputStream in;

  Resp(Socket socket) throws IOException {
    this.socket = socket;
    this.in = new DataInputStream(new BufferedInputStream(socket.getInputStream()));
  }

  @Nullable Object send(byte[]... command) throws IOException {
    ByteArrayOutputStream request = new ByteArrayOutputStream();
    request.writeBytes(("*" + command.length + "\r\n").getBytes(UTF_8));
    for (byte[] word : command) {
      request.writeBytes(("$" + word.length + "\r\n").getBytes(UTF_8));
      request.writeBytes(word);
      request.writeBytes("\r\n".getBytes(UTF_8));
    }
    request.writeTo(socket.getOutputStream());
    return readReply();
  }

  static byte[][] encode(String... words) {
    return Arrays.stream(words).map(word -> word.getBytes(UTF_8)).toArray(byte[][]::new);
  }

  /** Turns every byte string of a reply into text. */
  static @Nullable Object decode(@Nullable Object reply) {
    if (reply instanceof List<?> items) {
      List<@Nullable Object> decoded = new ArrayList<>();
      items.forEach(item -> decoded.add(decode(item)));
      return decoded;
    }
    return reply instanceof byte[] bytes ? new String(bytes, UTF_8) : reply;
  }

  private @Nullable Object readReply() throws IOException {
    byte type = in.readByte();
    String line = readLine();
    return switch (type) {
      case '+' -> line;
      case '-' -> throw new RedisServer.ErrorReply(line);
      case ':' -> Long.valueOf(line);
      case '$' -> line.equals("-1") ? null : readBytes(Integer.parseInt(line));
      case '*' -> line.equals("-1") ? null : readList(Integer.parseInt(line));
      default -> throw new IOException("Not a RESP2 reply: " + (char) type + line);
    };
  }

  private byte[] readBytes(int length) throws IOException {
    byte[] bytes = new byte[length];
    in.readFully(bytes);
    in.skipNBytes(2);
    return bytes;
  }

  private List<@Nullable Object> readList(int size) throws IOException {
    List<@Nullable Object> items = new ArrayList<>();
    while (items.size() < size) {
      items.add(readReply());
    }
    return items;
  }

  private String readLine() throws IOException {
    ByteArrayOutputStream line = new ByteArrayOutputStream();
    for (byte next = in.readByte(); next != '\r'; next = in.readByte()) {
      line.write(next);
    }
    in.skipNBytes(1);
    return line.toString(UTF_8);
  }
}
