package io.tieredcache.kafka;

import static org.apache.kafka.clients.CommonClientConfigs.SECURITY_PROTOCOL_CONFIG;

import com.google.common.base.Throwables;
import com.google.common.collect.Maps;
import java.util.Map;
import org.apache.kafka.common.config.SslConfigs;
import org.apache.kafka.common.security.JaasContext;
import org.apache.kafka.common.security.auth.SecurityProtocol;
import org.apache.kafka.common.security.ssl.DefaultSslEngineFactory;
import org.slf4j.LoggerFactory;

/**
 * Tries the login's syntax and the TLS stores without a network. A client would find a mistake only
 * on its own thread, and its message about a malformed login may quote the password.
 *
 * <p>Kafka's public API cannot do this, so this class alone uses two that are not part of it.
 */
final class SecurityCheck {
  private SecurityCheck() {}

  /** Throws IllegalArgumentException for a mistake. The bus itself works without this check. */
  static void run(Map<String, Object> parsed) {
    try {
      checkSecurity(parsed);
    } catch (LinkageError e) {
      LoggerFactory.getLogger(KafkaBus.class)
          .warn("This kafka-clients cannot check TLS stores and logins before it connects", e);
    }
  }

  private static void checkSecurity(Map<String, Object> parsed) {
    String protocol =
        SecurityProtocol.forName(String.valueOf(parsed.get(SECURITY_PROTOCOL_CONFIG))).name;
    if (protocol.startsWith("SASL")) {
      checkJaas(parsed);
    }
    if (protocol.endsWith("SSL")
        && parsed.get(SslConfigs.SSL_ENGINE_FACTORY_CLASS_CONFIG) == null) {
      checkTls("ssl.truststore.*", Maps.filterKeys(parsed, name -> !name.startsWith("ssl.key")));
      checkTls("ssl.keystore.*", parsed);
    }
  }

  @SuppressWarnings("UnusedException") // Kafka's message quotes the text, which holds the password
  private static void checkJaas(Map<String, Object> parsed) {
    try {
      JaasContext.loadClientContext(parsed);
    } catch (RuntimeException e) {
      throw new IllegalArgumentException(
          "Kafka property sasl.jaas.config is missing or invalid; its form is:"
              + " <login module> required name=\"value\" ...;");
    }
  }

  private static void checkTls(String names, Map<String, Object> parsed) {
    try (DefaultSslEngineFactory factory = new DefaultSslEngineFactory()) {
      factory.configure(parsed);
    } catch (RuntimeException e) {
      throw new IllegalArgumentException(
          "Kafka properties " + names + " are unusable: " + Throwables.getRootCause(e), e);
    }
  }
}
