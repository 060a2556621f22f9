package io.tieredcache.spring;

import jakarta.servlet.Filter;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletResponse;
import java.io.IOException;
import org.springframework.core.Ordered;

/** Marks the start of a request: with open-in-view, its entities can be as old as that. */
final class RequestFilter implements Filter, Ordered {
  private final Snapshots snapshots;

  RequestFilter(Snapshots snapshots) {
    this.snapshots = snapshots;
  }

  @Override
  public int getOrder() {
    return HIGHEST_PRECEDENCE;
  }

  @Override
  public void doFilter(ServletRequest request, ServletResponse response, FilterChain chain)
      throws IOException, ServletException {
    boolean outermost = snapshots.enterRequest();
    try {
      chain.doFilter(request, response);
    } finally {
      if (outermost) {
        snapshots.leaveRequest();
      }
    }
  }
}
