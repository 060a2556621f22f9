package io.tieredcache.testkit;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.ProcessBuilder.Redirect;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import javax.net.SocketFactory;
import org.jspecify.annotations.Nullable;

/**
 * A real Redis server. It runs {@code redis-server} from the PATH, or the program named by the
 * system property {@code testkit.redis} or the environment variable {@code TESTKIT_REDIS}.
 */
public final class RedisServer implements AutoCloseable {
  private static final String DEFAULT_PROGRAM = "redis-server";
  private static final String PROGRAM =
      System.getProperty(
          "testkit.redis", System.getenv().getOrDefault("TESTKIT_REDIS", DEFAULT_PROGRAM));

  private static @Nullable RedisServer shared;

  private final int port = Ports.reserve();
  private final Path directory = Processes.newDirectory("redis");
  private final List<String> commandLine =
      new ArrayList<>(List.of(PROGRAM, configFile().toString()));
  private final SocketFactory sockets;
  private final boolean tls;
  private final @Nullable String password;
  private volatile @Nullable Process process;
  private volatile boolean frozen;

  /** An error reply from Redis, whose text is the message. */
  public static final class ErrorReply extends RuntimeException {
    private static final long serialVersionUID = 1;

    ErrorReply(String message) {
      super(message);
    }
  }

  private RedisServer(boolean tls, @Nullable String password) {
    this.tls = tls;
    this.password = password;
    this.sockets =
        tls ? Certificate.shared().sslContext().getSocketFactory() : SocketFactory.getDefault();
  }

  /**
   * Returns the server that this JVM's tests share, each under its own namespace. It refuses
   * faults, and ignores {@link #close()}.
   */
  public static synchronized RedisServer shared() {
    if (shared == null) {
      RedisServer server = new RedisServer(false, null);
      if (PROGRAM.equals(DEFAULT_PROGRAM) && Docker.isAvailable()) {
        Docker.startRedis(server.port);
      } else {
        server.launch();
      }
      shared = server;
    }
    return shared;
  }

  /**
   * Starts a server of the caller's own. It saves nothing unless told to.
   *
   * @param config lines of {@code redis.conf}, such as {@code "appendonly yes"} or an ACL's {@code
   *     "user shop on >secret ~shop:* +@all"}
   */
  public static RedisServer start(String... config) {
    return new RedisServer(false, null).launch(config);
  }

  /** Starts a server whose default user needs a password. {@link #command} supplies it. */
  public static RedisServer startWithPassword(String password, String... config) {
    return new RedisServer(false, password).launch(config);
  }

  /** Starts a server that speaks only TLS, as {@link Certificate#shared()}; null: no password. */
  public static RedisServer startWithTls(@Nullable String password, String... config) {
    return new RedisServer(true, password).launch(config);
  }

  static RedisServer startSentinel(String... config) {
    RedisServer sentinel = new RedisServer(false, null);
    sentinel.commandLine.add("--sentinel");
    return sentinel.launch(config);
  }

  /** Returns {@code redis://127.0.0.1:port}, or {@code rediss://} with TLS, without credentials. */
  public String uri() {
    return (tls ? "rediss://" : "redis://") + Ports.HOST + ":" + port;
  }

  /** Returns the port, which a restart keeps. */
  public int port() {
    return port;
  }

  /** Returns the directory of the RDB and AOF files. */
  public Path directory() {
    return directory;
  }

  /**
   * Sends one command on a new connection.
   *
   * @return a {@code String}, a {@code Long}, a {@code List} of replies, or null
   * @throws ErrorReply if Redis answers with an error
   * @throws UncheckedIOException if Redis cannot be reached
   */
  public @Nullable Object command(String... words) {
    return Resp.decode(binaryCommand(Resp.encode(words)));
  }

  /** Like {@link #command}, but bulk strings are {@code byte[]} in both directions. */
  public @Nullable Object binaryCommand(byte[]... words) {
    try (Socket socket = sockets.createSocket(Ports.HOST, port)) {
      socket.setSoTimeout(30_000);
      Resp connection = new Resp(socket);
      if (password != null) {
        connection.send(Resp.encode("AUTH", password));
      }
      return connection.send(words);
    } catch (IOException e) {
      throw new UncheckedIOException("No answer from " + uri(), e);
    }
  }

  /** Returns one field of {@code INFO}, such as {@code role}, or "" if there is no such field. */
  public String info(String field) {
    String prefix = field + ":";
    return text("INFO", "everything")
        .lines()
        .filter(line -> line.startsWith(prefix))
        .map(line -> line.substring(prefix.length()))
        .findFirst()
        .orElse("");
  }

  /** Ends the process with SIGKILL, so that it saves nothing more. */
  public void kill() {
    Processes.kill(ownProcess());
  }

  /** Kills the server if it runs, starts it on the same port and files, and waits for it. */
  public void restart() {
    kill();
    spawn();
  }

  /** Suspends the process: connections stay open and nothing is answered. */
  public void freeze() {
    Processes.freeze(ownProcess());
    frozen = true;
  }

  /** Resumes a frozen process. */
  public void thaw() {
    Processes.thaw(ownProcess());
    frozen = false;
  }

  /** Kills the server and removes its files. */
  @Override
  public void close() {
    if (this != shared) {
      kill();
      Processes.delete(directory);
    }
  }

  @Override
  public String toString() {
    return uri();
  }

  /** Returns whether the process is neither dead nor frozen. */
  boolean isRunning() {
    return ownProcess().isAlive() && !frozen;
  }

  String text(String... words) {
    return String.valueOf(command(words));
  }

  private Process ownProcess() {
    if (this == shared) {
      throw new IllegalStateException("Other tests use the shared Redis; break one from start()");
    }
    return Objects.requireNonNull(process);
  }

  private Path configFile() {
    return directory.resolve("redis.conf");
  }

  private RedisServer launch(String... config) {
    List<String> lines = new ArrayList<>();
    lines.add("bind " + Ports.HOST);
    lines.add("port " + (tls ? 0 : port));
    lines.add("dir \"" + directory + "\"");
    lines.add("save \"\"");
    lines.add("repl-diskless-sync-delay 0");
    if (password != null) {
      lines.add("requirepass \"" + password.replace("\\", "\\\\").replace("\"", "\\\"") + "\"");
    }
    if (tls) {
      lines.add("tls-port " + port);
      lines.add("tls-auth-clients no");
      lines.add("tls-cert-file \"" + Certificate.shared().pem() + "\"");
      lines.add("tls-key-file \"" + Certificate.shared().keyPem() + "\"");
    }
    lines.addAll(List.of(config));
    Blocking.run(() -> Files.write(configFile(), lines));
    spawn();
    return this;
  }

  private void spawn() {
    Path log = directory.resolve("redis.log");
    Process started =
        Processes.start(
            new ProcessBuilder(commandLine)
                .redirectErrorStream(true)
                .redirectOutput(Redirect.appendTo(log.toFile())));
    process = started;
    frozen = false;
    Blocking.until(
        uri() + " to answer",
        () -> {
          if (!started.isAlive()) {
            throw new IllegalStateException(PROGRAM + " did not start:\n" + Processes.tail(log));
          }
          return hasLoaded();
        });
  }

  private boolean hasLoaded() {
    try {
      return command("PING") != null;
    } catch (ErrorReply e) {
      return !String.valueOf(e.getMessage()).startsWith("LOADING");
    }
  }
}
