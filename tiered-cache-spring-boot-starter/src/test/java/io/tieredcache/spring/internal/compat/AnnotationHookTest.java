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

  public static class LaterBuilder extends CacheableOperation.Builder {
    @Override
    public CacheableOperation build() {
      return new LaterOperation(this);
    }
  }

  @Test
  void anAttributeThatWouldBeLostIsNamed() {
    var builder = new LaterBuilder();

    assertThatIllegalStateException()
        .isThrownBy(() -> FencedOperationSource.checkCanCopy(builder))
        .withMessageContaining("attribute timeToLive");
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
