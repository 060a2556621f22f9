package io.tieredcache.spring.internal.compat;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.support.DefaultListableBeanFactory;
import org.springframework.cache.annotation.AnnotationCacheOperationSource;
import org.springframework.cache.interceptor.CacheInterceptor;
import org.springframework.cache.interceptor.CacheableOperation;

class AnnotationHookTest {
  public static class LaterOperation extends CacheableOperation {
    LaterOperation(CacheableOperation.Builder builder) {
      super(builder);
    }

    public String getTimeToLive() {
      return "1m";
    }
  }

  @Test
  void anAttributeThatWouldBeLostIsNamed() {
    assertThatIllegalStateException()
        .isThrownBy(() -> FencedOperationSource.checkCanCopy(LaterOperation.class))
        .withMessageContaining("timeToLive of LaterOperation");
  }

  @Test
  void anInterceptorThatWasMadeBeforeTheHookIsFencedToo() {
    CacheInterceptor early = new CacheInterceptor();
    early.setCacheOperationSource(new AnnotationCacheOperationSource());
    DefaultListableBeanFactory beans = new DefaultListableBeanFactory();
    beans.registerSingleton("early", early);

    AnnotationHook.install(beans);

    assertThat(early.getCacheOperationSource()).isInstanceOf(FencedOperationSource.class);
  }
}
