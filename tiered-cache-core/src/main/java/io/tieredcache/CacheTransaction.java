package io.tieredcache;

/**
 * Ties one thread's cache calls to a database transaction. Begin it before the first SQL.
 *
 * <pre>{@code
 * try (CacheTransaction tx = caches.beginTransaction()) {
 *   repository.save(product);
 *   products.invalidate(42L);
 *   tx.commit(connection::commit);
 * }
 * }</pre>
 *
 * <p>Until it ends, the thread's calls on all caches of the manager work as follows.
 *
 * <ul>
 *   <li>A <b>load</b> runs for this thread alone. Its result is cached after the commit, unless the
 *       key has changed since the transaction began.
 *   <li>A <b>change</b> shows in this thread's reads at once, and in others' after the commit. A
 *       put only invalidates if anyone else has changed its key since the transaction began.
 *   <li>An <b>atomic call</b> takes effect at once, and no rollback undoes it. But on a key that
 *       the transaction has changed, it is one more change of the transaction.
 * </ul>
 *
 * <p>Its methods throw {@link IllegalStateException} on any other thread.
 */
public interface CacheTransaction extends AutoCloseable {
  /**
   * Locks the changed keys in Redis, runs the database's commit, and then applies what was held
   * back. No node caches a locked key, so nothing stays stale if this process dies in between. The
   * commit runs even if Redis is down. This ends the transaction, whatever is thrown.
   *
   * @param commit commits the database's transaction, on this thread
   * @throws E if the commit throws it. The database may have committed even so, and therefore all
   *     changed keys are invalidated and nothing is stored.
   * @throws StoreException if the database has committed, but neither Redis nor the bus can record
   *     a change. This node makes the change when it reconnects.
   * @throws IllegalStateException if the transaction has ended, or is committing
   */
  <E extends Exception> void commit(Commit<E> commit) throws E;

  /**
   * Reports that the database has rolled back to a savepoint. What has been loaded so far is not
   * cached, and the puts so far only invalidate.
   *
   * @throws IllegalStateException if the transaction has ended
   */
  void rolledBackToSavepoint();

  /**
   * Discards all that was held back, unless the transaction has ended. It does not roll the
   * database back.
   */
  @Override
  void close();

  /**
   * The commit of a database's transaction, such as {@code connection::commit}.
   *
   * @param <E> what it may throw
   */
  @FunctionalInterface
  interface Commit<E extends Exception> {
    /** Commits. */
    void run() throws E;
  }
}
