package io.tieredcache.spring.internal.transaction;

import io.tieredcache.adapter.Fence;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import org.springframework.core.Ordered;
import org.springframework.web.context.request.NativeWebRequest;
import org.springframework.web.context.request.async.CallableProcessingInterceptor;
import org.springframework.web.context.request.async.WebAsyncManager;
import org.springframework.web.context.request.async.WebAsyncUtils;
import org.springframework.web.filter.OncePerRequestFilter;

/**
 * Marks the start of a request: with open-in-view, its entities can be as old as that. The mark
 * follows the persistence context, to a {@link Callable}'s thread and to later dispatches.
 */
public final class RequestFilter extends OncePerRequestFilter implements Ordered {
  private final TransactionFences fences;

  public RequestFilter(TransactionFences fences) {
    this.fences = fences;
  }

  @Override
  public int getOrder() {
    return HIGHEST_PRECEDENCE;
  }

  @Override
  protected boolean shouldNotFilterAsyncDispatch() {
    return false;
  }

  @Override
  protected boolean shouldNotFilterErrorDispatch() {
    return false;
  }

  @Override
  protected void doFilterInternal(
      HttpServletRequest request, HttpServletResponse response, FilterChain chain)
      throws IOException, ServletException {
    WebAsyncManager async = WebAsyncUtils.getAsyncManager(request);
    Start start =
        async.getCallableInterceptor(this) instanceof Start earlier ? earlier : new Start();
    async.registerCallableInterceptor(this, start);
    Fence outer = fences.swapRequestFence(start.fence);
    try {
      chain.doFilter(request, response);
    } finally {
      fences.swapRequestFence(outer);
    }
  }

  private final class Start implements CallableProcessingInterceptor {
    final Fence fence = fences.fence();
    private @Nullable Fence outer;

    @Override
    public <T> void preProcess(NativeWebRequest request, Callable<T> task) {
      outer = fences.swapRequestFence(fence);
    }

    @Override
    public <T> void postProcess(
        NativeWebRequest request, Callable<T> task, @Nullable Object result) {
      fences.swapRequestFence(outer);
    }
  }
}
