package io.tieredcache.testkit;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.util.Base64;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import org.jspecify.annotations.Nullable;

/** The self-signed certificate of the kit's TLS servers, valid for 127.0.0.1 and localhost. */
public final class Certificate {
  /** The password of {@link #trustStore()}. */
  public static final String STORE_PASSWORD = "testkit";

  private static final String ALIAS = "server";
  private static @Nullable Certificate shared;

  private final Path directory = Processes.newDirectory("tls");

  private Certificate() {}

  /** Returns this JVM's certificate, making it on first use. */
  public static synchronized Certificate shared() {
    if (shared == null) {
      Certificate certificate = new Certificate();
      Blocking.run(certificate::generate);
      shared = certificate;
    }
    return shared;
  }

  Path pem() {
    return directory.resolve("certificate.pem");
  }

  /** Returns a PKCS12 trust store that holds the certificate. */
  public Path trustStore() {
    return directory.resolve("trust.p12");
  }

  /** Returns a client context that trusts only this certificate. */
  SSLContext sslContext() {
    return Blocking.call(
        () -> {
          var trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
          trust.init(KeyStore.getInstance(trustStore().toFile(), STORE_PASSWORD.toCharArray()));
          SSLContext context = SSLContext.getInstance("TLS");
          context.init(null, trust.getTrustManagers(), null);
          return context;
        });
  }

  Path keyStore() {
    return directory.resolve("key.p12");
  }

  Path keyPem() {
    return directory.resolve("key.pem");
  }

  private void generate() throws Exception {
    Processes.run(
        Processes.jdkTool("keytool"),
        "-J-XX:TieredStopAtLevel=1",
        "-genkeypair",
        "-alias",
        ALIAS,
        "-keyalg",
        "EC",
        "-dname",
        "CN=localhost",
        "-ext",
        "san=dns:localhost,ip:" + Ports.HOST,
        "-keystore",
        keyStore().toString(),
        "-storepass",
        STORE_PASSWORD);
    char[] password = STORE_PASSWORD.toCharArray();
    KeyStore keys = KeyStore.getInstance(keyStore().toFile(), password);
    Files.writeString(pem(), toPem("CERTIFICATE", keys.getCertificate(ALIAS).getEncoded()));
    Files.writeString(keyPem(), toPem("PRIVATE KEY", keys.getKey(ALIAS, password).getEncoded()));

    KeyStore trust = KeyStore.getInstance("PKCS12");
    trust.load(null, null);
    trust.setCertificateEntry(ALIAS, keys.getCertificate(ALIAS));
    try (var out = Files.newOutputStream(trustStore())) {
      trust.store(out, password);
    }
  }

  private static String toPem(String label, byte[] der) {
    String body = Base64.getMimeEncoder(64, "\n".getBytes(US_ASCII)).encodeToString(der);
    return "-----BEGIN %s-----\n%s\n-----END %s-----\n".formatted(label, body, label);
  }
}
