package io.tieredcache.benchmarks.database;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Splitter;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/** A scratch server from the system's PostgreSQL package, on loopback. It ends with this JVM. */
final class Postgres implements AutoCloseable {
  static final String USER = "postgres";

  /** The shell cleans up when its input closes, which also works if this JVM is killed. */
  private static final String SCRIPT =
      """
      trap '' INT TERM HUP
      bin=$0 port=$1 data=$(mktemp -d /tmp/tiered-cache-postgres.XXXXXX) || exit
      trap '"$bin/pg_ctl" -D "$data/db" -s -m immediate stop; rm -rf "$data"' EXIT
      read -r password && echo "$password" > "$data/password" || exit
      "$bin/initdb" -D "$data/db" -U postgres -E UTF8 --no-locale --no-sync \\
        -A scram-sha-256 --pwfile "$data/password" > /dev/null || exit
      "$bin/pg_ctl" -D "$data/db" -s -w -l "$data/log" start -o "-p $port -h 127.0.0.1 \\
        -c unix_socket_directories= -c wal_level=logical -c fsync=off" || exit
      echo ready
      read -r _
      """;

  final int port = freePort();
  final String password = UUID.randomUUID().toString();

  private final Path programs = findPrograms();
  private final Process shell;

  Postgres() throws IOException {
    List<String> command = new ArrayList<>();
    if (System.getProperty("user.name").equals("root")) {
      command.addAll(List.of("runuser", "-u", "nobody", "--")); // PostgreSQL refuses root.
    }
    command.addAll(List.of("sh", "-c", SCRIPT, programs.toString(), String.valueOf(port)));
    shell =
        new ProcessBuilder(command)
            .directory(new File("/"))
            .redirectError(ProcessBuilder.Redirect.INHERIT)
            .start();
    shell.outputWriter().append(password).append('\n').flush();
    if (!"ready".equals(shell.inputReader().readLine())) {
      throw new IOException("PostgreSQL from " + programs + " did not start");
    }
  }

  static int freePort() throws IOException {
    try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      return socket.getLocalPort();
    }
  }

  private static Path findPrograms() throws IOException {
    for (String directory : Splitter.on(File.pathSeparator).split(System.getenv("PATH"))) {
      if (Files.isExecutable(Path.of(directory, "initdb"))) {
        return Path.of(directory, "initdb").toRealPath().resolveSibling("");
      }
    }
    throw new IOException("PostgreSQL's initdb is not on the PATH");
  }

  String url() {
    return "jdbc:postgresql://127.0.0.1:%d/postgres?user=%s&password=%s"
        .formatted(port, USER, password);
  }

  Connection connect() throws SQLException {
    return DriverManager.getConnection(url());
  }

  /** Starts a program that knows nothing of the cache, and runs a script so often a second. */
  Process startWriter(String script, double rate) throws IOException {
    ProcessBuilder pgbench =
        new ProcessBuilder(
                programs.resolve("pgbench").toString(),
                "--no-vacuum",
                "--client=2",
                "--time=86400",
                "--rate=" + rate,
                "--file=-")
            .redirectOutput(ProcessBuilder.Redirect.DISCARD)
            .redirectError(ProcessBuilder.Redirect.INHERIT);
    pgbench
        .environment()
        .putAll(
            Map.of(
                "PGHOST",
                "127.0.0.1",
                "PGHOSTADDR",
                "127.0.0.1",
                "PGPORT",
                String.valueOf(port),
                "PGDATABASE",
                "postgres",
                "PGUSER",
                USER,
                "PGPASSWORD",
                password));
    Process writer = pgbench.start();
    try (var input = writer.outputWriter()) {
      input.write(script);
    }
    return writer;
  }

  static String script(String name) throws IOException {
    try (InputStream text = Postgres.class.getResourceAsStream(name)) {
      return new String(text.readAllBytes(), UTF_8);
    }
  }

  @Override
  public void close() throws IOException {
    shell.getOutputStream().close();
    shell.onExit().join();
  }
}
