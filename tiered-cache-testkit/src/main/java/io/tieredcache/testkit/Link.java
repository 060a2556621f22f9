package io.tieredcache.testkit;

import java.io.IOException;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;

/** A loopback TCP proxy that stands for the network between a client and a server. */
public final class Link implements AutoCloseable {
  /** With {@link #CHUNKS_IN_FLIGHT}, bounds each direction of a connection to 16 MiB. */
  private static final int CHUNK_BYTES = 16 * 1024;

  private static final int CHUNKS_IN_FLIGHT = 1024;

  private final int port = Ports.reserve();
  private volatile int serverPort;
  private final Set<Connection> connections = ConcurrentHashMap.newKeySet();
  private final Set<Direction> frozen = EnumSet.noneOf(Direction.class);
  private volatile long oneWayNanos;
  private volatile long bytesPerSecond = Long.MAX_VALUE;
  private volatile Supplier<UnaryOperator<byte[]>> replyFilters = UnaryOperator::identity;
  private Listener listener;
  private boolean closed;

  /** A direction of traffic. */
  public enum Direction {
    /** Requests. */
    TO_SERVER,
    /** Replies. */
    TO_CLIENT
  }

  private Link(int serverPort) {
    this.serverPort = serverPort;
    this.listener = listen();
  }

  /** Opens a link to a port on 127.0.0.1. */
  public static Link to(int serverPort) {
    return new Link(serverPort);
  }

  /** Opens a link to a Redis server. */
  public static Link to(RedisServer server) {
    return to(server.port());
  }

  /** Returns the port that clients connect to. */
  public int port() {
    return port;
  }

  /** Returns {@code 127.0.0.1:port}, as Kafka's {@code bootstrap.servers} takes it. */
  public String address() {
    return Ports.HOST + ":" + port;
  }

  /** Returns {@code redis://127.0.0.1:port}. */
  public String redisUri() {
    return "redis://" + address();
  }

  /** Returns the number of client connections that are open. */
  public int openConnections() {
    return connections.size();
  }

  /** Resets every connection, dropping the bytes on their way, and refuses new ones. */
  public synchronized void cut() {
    Blocking.run(listener.socket()::close);
    Blocking.run(listener.thread()::join);
    connections.forEach(Connection::reset);
  }

  /**
   * Delivers nothing in either direction, while connections stay open and new ones are accepted. As
   * with TCP after a partition, held bytes arrive on {@link #restore()}; {@link #cut()} drops them.
   */
  public void freeze() {
    freeze(Direction.TO_SERVER);
    freeze(Direction.TO_CLIENT);
  }

  /** Like {@link #freeze()}, for one direction. */
  public void freeze(Direction direction) {
    synchronized (frozen) {
      frozen.add(direction);
    }
  }

  /** Adds this much to each round trip, half in each direction. Pipelined bytes wait together. */
  public void delay(Duration roundTrip) {
    oneWayNanos = roundTrip.toNanos() / 2;
  }

  /** Lets each connection carry at most this many bytes a second in each direction. */
  public void throttle(long bytesPerSecond) {
    this.bytesPerSecond = bytesPerSecond;
  }

  /**
   * Passes what the server sends through a filter, which may hold bytes back, drop them or add to
   * them. Each connection that is opened from now on gets a filter of its own.
   */
  public void filterReplies(Supplier<UnaryOperator<byte[]>> filters) {
    replyFilters = filters;
  }

  /** Leads new connections to another port and leaves open ones alone, as a load balancer does. */
  public void moveNewConnectionsTo(int otherServerPort) {
    serverPort = otherServerPort;
  }

  /**
   * Leads open and new connections to another port, as a proxy does that hides a failover. The old
   * server still answers what it has received. The new one knows nothing of a connection's login,
   * and a request that is half sent breaks its connection.
   */
  public synchronized void handOver(int otherServerPort) {
    serverPort = otherServerPort;
    connections.forEach(Connection::handOver);
  }

  /** Resets every connection and leads new ones to another port, as when an address moves. */
  public synchronized void redirect(int otherServerPort) {
    serverPort = otherServerPort;
    connections.forEach(Connection::reset);
  }

  /** Ends any cut, freeze, delay and throttle. */
  public synchronized void restore() {
    if (closed) {
      throw new IllegalStateException("The link at " + address() + " is closed");
    }
    oneWayNanos = 0;
    bytesPerSecond = Long.MAX_VALUE;
    synchronized (frozen) {
      frozen.clear();
      frozen.notifyAll();
    }
    if (listener.socket().isClosed()) {
      listener = listen();
    }
  }

  /** Cuts the link for good. */
  @Override
  public synchronized void close() {
    closed = true;
    cut();
  }

  private Listener listen() {
    ServerSocket socket = Blocking.call(() -> Ports.listenOnceFree(port));
    return new Listener(socket, Blocking.inBackground("link-" + port, () -> accept(socket)));
  }

  private void accept(ServerSocket socket) {
    while (!socket.isClosed()) {
      try {
        new Connection(socket.accept()).open();
      } catch (IOException expected) {
        // The link was cut, or one client gave up before it was accepted.
      }
    }
  }

  private void awaitThaw(Direction direction) throws InterruptedException {
    synchronized (frozen) {
      while (frozen.contains(direction)) {
        frozen.wait();
      }
    }
  }

  private record Listener(ServerSocket socket, Thread thread) {}

  /** Bytes on their way. An empty chunk is the end of the stream. */
  @SuppressWarnings("ArrayRecordComponent")
  private record Chunk(byte[] bytes, long dueNanos) {}

  private final class Connection {
    private final Socket client;
    private volatile Socket server = new Socket();
    private final List<Thread> threads = new ArrayList<>();
    private final Set<Direction> ended = EnumSet.noneOf(Direction.class);

    Connection(Socket client) {
      this.client = client;
    }

    void open() {
      connections.add(this);
      spawn(
          () -> {
            server.connect(Ports.address(serverPort));
            server.setTcpNoDelay(true);
            client.setTcpNoDelay(true);
            forward(() -> client, () -> server, Direction.TO_SERVER);
            forward(() -> server, () -> client, Direction.TO_CLIENT);
          });
    }

    synchronized void handOver() {
      Socket former = server;
      try {
        server = new Socket(Ports.address(serverPort).getAddress(), serverPort);
        server.setTcpNoDelay(true);
        former.shutdownOutput();
      } catch (IOException e) {
        reset();
      }
    }

    synchronized void reset() {
      for (Socket socket : List.of(client, server)) {
        try (socket) {
          socket.setSoLinger(true, 0);
        } catch (IOException expected) {
          // Already closed.
        }
      }
      threads.forEach(Thread::interrupt);
      connections.remove(this);
    }

    /** Reads and writes on separate threads, so that a delay does not limit throughput. */
    private void forward(Supplier<Socket> from, Supplier<Socket> to, Direction direction) {
      BlockingQueue<Chunk> inFlight = new ArrayBlockingQueue<>(CHUNKS_IN_FLIGHT);
      spawn(() -> receive(from, inFlight));
      spawn(() -> deliver(inFlight, to, direction));
    }

    private void receive(Supplier<Socket> from, BlockingQueue<Chunk> inFlight)
        throws IOException, InterruptedException {
      byte[] buffer = new byte[CHUNK_BYTES];
      Socket source = from.get();
      while (true) {
        int length = read(source, buffer);
        if (length == 0 && source != from.get()) {
          source.close(); // It was handed over, and has given its last answer.
          source = from.get();
          continue;
        }
        inFlight.put(new Chunk(Arrays.copyOf(buffer, length), System.nanoTime() + oneWayNanos));
        if (length == 0) {
          return;
        }
      }
    }

    private static int read(Socket source, byte[] buffer) {
      try {
        return Math.max(0, source.getInputStream().read(buffer));
      } catch (IOException e) {
        return 0; // Queued like data, so that a frozen link hides a peer's death too.
      }
    }

    private void deliver(BlockingQueue<Chunk> inFlight, Supplier<Socket> to, Direction direction)
        throws IOException, InterruptedException {
      UnaryOperator<byte[]> filter =
          direction == Direction.TO_CLIENT ? replyFilters.get() : UnaryOperator.identity();
      while (true) {
        Chunk chunk = inFlight.take();
        long transferNanos = chunk.bytes().length * 1_000_000_000L / bytesPerSecond;
        long dueNanos = Math.max(chunk.dueNanos(), System.nanoTime() + transferNanos);
        while (System.nanoTime() - dueNanos < 0 && !client.isClosed()) {
          LockSupport.parkNanos(dueNanos - System.nanoTime());
        }
        awaitThaw(direction);
        if (chunk.bytes().length == 0) {
          end(to.get(), direction);
          return;
        }
        to.get().getOutputStream().write(filter.apply(chunk.bytes()));
      }
    }

    private synchronized void end(Socket to, Direction direction) throws IOException {
      to.shutdownOutput();
      ended.add(direction);
      if (ended.size() == 2) {
        client.close();
        server.close();
        connections.remove(this);
      }
    }

    private synchronized void spawn(Blocking.Action task) {
      if (client.isClosed()) {
        return;
      }
      Runnable resetOnFailure =
          () -> {
            try {
              task.run();
            } catch (Exception e) {
              reset();
            }
          };
      threads.add(Blocking.inBackground("link-" + port, resetOnFailure));
    }
  }
}
