package io.tieredcache.spring;

import com.example.shop.Methods;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletionException;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** The ways to write a cached method. The asynchronous ones run their body on another thread. */
enum Style {
  PLAIN,
  NAMED_MANAGER,
  SYNC,
  FUTURE,
  SYNC_FUTURE,
  MONO,
  SYNC_MONO,
  FLUX,
  SYNC_FLUX;

  Object read(Instance shop, long id, Callable<?> body) throws Exception {
    Methods methods = shop.methods;
    Mono<?> later = Mono.fromCallable(body).subscribeOn(Schedulers.boundedElastic());
    try {
      return switch (this) {
        case PLAIN -> methods.plain(id, body);
        case NAMED_MANAGER -> methods.namedManager(id, body);
        case SYNC -> methods.sync(id, body);
        case FUTURE -> methods.future(id, later::toFuture).join();
        case SYNC_FUTURE -> methods.syncFuture(id, later::toFuture).join();
        case MONO -> methods.mono(id, later).toFuture().join();
        case SYNC_MONO -> methods.syncMono(id, later).toFuture().join();
        case FLUX -> methods.flux(id, later.flux()).singleOrEmpty().toFuture().join();
        case SYNC_FLUX -> methods.syncFlux(id, later.flux()).singleOrEmpty().toFuture().join();
      };
    } catch (CompletionException e) {
      throw e.getCause() instanceof Exception cause ? cause : e;
    }
  }

  Object read(Instance shop, long id) throws Exception {
    return read(shop, id, () -> shop.query(id));
  }
}
