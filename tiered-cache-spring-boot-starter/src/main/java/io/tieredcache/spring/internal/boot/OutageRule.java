package io.tieredcache.spring.internal.boot;

import io.tieredcache.LoadException;
import org.springframework.dao.DataAccessResourceFailureException;
import org.springframework.dao.RecoverableDataAccessException;
import org.springframework.dao.TransientDataAccessException;
import org.springframework.transaction.CannotCreateTransactionException;
import org.springframework.transaction.TransactionTimedOutException;
import org.springframework.util.ClassUtils;
import org.springframework.web.ErrorResponse;
import org.springframework.web.client.RestClientResponseException;
import org.springframework.web.reactive.function.client.WebClientRequestException;
import org.springframework.web.reactive.function.client.WebClientResponseException;

/** Tells the failures that mean "the origin cannot answer now" from those that are its answer. */
final class OutageRule {
  private static final boolean HAS_WEB = isPresent("org.springframework.web.ErrorResponse");
  private static final boolean HAS_WEB_CLIENT =
      isPresent("org.springframework.web.reactive.function.client.WebClientException");

  private OutageRule() {}

  private static boolean isPresent(String className) {
    return ClassUtils.isPresent(className, OutageRule.class.getClassLoader());
  }

  /** The engine asks about each exception of a cause chain. */
  static boolean includes(Throwable thrown) {
    return LoadException.isOutage(thrown)
        || thrown instanceof TransientDataAccessException
        || thrown instanceof RecoverableDataAccessException
        || thrown instanceof DataAccessResourceFailureException
        || thrown instanceof CannotCreateTransactionException
        || thrown instanceof TransactionTimedOutException
        || (HAS_WEB && isServerError(thrown))
        || (HAS_WEB_CLIENT && isWebClientOutage(thrown));
  }

  private static boolean isServerError(Throwable thrown) {
    return thrown instanceof RestClientResponseException response
        ? response.getStatusCode().is5xxServerError()
        : thrown instanceof ErrorResponse error && error.getStatusCode().is5xxServerError();
  }

  private static boolean isWebClientOutage(Throwable thrown) {
    return thrown instanceof WebClientResponseException response
        ? response.getStatusCode().is5xxServerError()
        : thrown instanceof WebClientRequestException;
  }
}
