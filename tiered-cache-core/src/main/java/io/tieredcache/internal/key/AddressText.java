package io.tieredcache.internal.key;

import com.google.common.base.Ascii;
import com.google.common.net.InetAddresses;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.util.regex.Pattern;

/**
 * The texts of network addresses as keys. Their {@code equals} methods ignore some of what {@code
 * toString} shows, so the texts leave that out. No name is ever looked up.
 */
final class AddressText {
  private static final Pattern ESCAPED_OCTET = Pattern.compile("%\\p{XDigit}{2}");
  private static final String UNRESOLVED = "?";

  private AddressText() {}

  /** Equal URIs may differ in the case of the scheme, the host and escaped octets. */
  static String print(URI uri) {
    StringBuilder text = new StringBuilder();
    if (uri.getScheme() != null) {
      text.append(Ascii.toLowerCase(uri.getScheme())).append(':');
    }
    if (uri.isOpaque()) {
      text.append(uri.getRawSchemeSpecificPart());
    } else {
      text.append(authorityOf(uri)).append(uri.getRawPath());
      text.append(uri.getRawQuery() == null ? "" : '?' + uri.getRawQuery());
    }
    text.append(uri.getRawFragment() == null ? "" : '#' + uri.getRawFragment());
    return ESCAPED_OCTET.matcher(text).replaceAll(octet -> Ascii.toUpperCase(octet.group()));
  }

  private static String authorityOf(URI uri) {
    if (uri.getHost() != null) {
      return "//"
          + (uri.getRawUserInfo() == null ? "" : uri.getRawUserInfo() + '@')
          + Ascii.toLowerCase(uri.getHost())
          + (uri.getPort() < 0 ? "" : ":" + uri.getPort());
    } else if (uri.getRawAuthority() != null) {
      return "//" + uri.getRawAuthority();
    }
    // Without an empty authority before it, such a path would be read as one.
    return (uri.getRawPath().isEmpty() && uri.isAbsolute()) || uri.getRawPath().startsWith("//")
        ? "//"
        : "";
  }

  /** Equal addresses may differ in their host name and scope. */
  static String print(InetAddress address) {
    String text = address.getHostAddress();
    int scope = text.indexOf('%');
    return scope < 0 ? text : text.substring(0, scope);
  }

  static String print(InetSocketAddress socket) {
    String host =
        socket.isUnresolved()
            ? UNRESOLVED + Ascii.toLowerCase(socket.getHostString())
            : print(socket.getAddress());
    return host + ':' + socket.getPort();
  }

  static InetSocketAddress parseSocket(String text) {
    int colon = text.lastIndexOf(':');
    String host = text.substring(0, colon);
    int port = Integer.parseInt(text.substring(colon + 1));
    return host.startsWith(UNRESOLVED)
        ? InetSocketAddress.createUnresolved(host.substring(UNRESOLVED.length()), port)
        : new InetSocketAddress(InetAddresses.forString(host), port);
  }
}
