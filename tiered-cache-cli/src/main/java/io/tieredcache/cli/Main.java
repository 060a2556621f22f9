package io.tieredcache.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tieredcache.StoreException;
import java.io.PrintWriter;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.UnmatchedArgumentException;

/** Starts the tool. */
@Command(
    name = "tiered-cache",
    description = "Looks into a namespace of Tiered Cache. Only evict changes cached data.",
    synopsisSubcommandLabel = "COMMAND",
    subcommands = {
      StatusCommand.class,
      InspectCommand.class,
      EvictCommand.class,
      WatchCommand.class,
      DoctorCommand.class
    },
    exitCodeListHeading = "%nExit codes:%n",
    exitCodeList = {
      "0:Success",
      "1:doctor has found a failure, or evict has reached only Redis or Kafka",
      "2:The arguments or the settings are wrong",
      "3:Redis does not answer, or refuses this user",
      "4:Redis holds no such namespace",
      "5:The tool itself has failed"
    })
public final class Main {
  private static final String LOG_LEVEL = "org.slf4j.simpleLogger.defaultLogLevel";

  private static final Pattern URL_WITH_LOGIN = Pattern.compile("(?is)(redis|valkey)s?://.*@");
  private static final String PASSWORD_ADVICE =
      "A password does not belong on the command line, where other users can see it. Use REDISCLI_AUTH, --password-file, TIEREDCACHE_REDIS or --settings";

  final Map<String, String> environment;
  final Console console;

  @Option(
      names = "--json",
      scope = ScopeType.INHERIT,
      description = "Print JSON, with one object on each line.")
  boolean json; // It is read before parsing, whose errors are JSON too.

  @Option(
      names = {"-h", "--help"},
      scope = ScopeType.INHERIT,
      usageHelp = true,
      description = "Print this text.")
  boolean help;

  Main(Map<String, String> environment, PrintWriter out, PrintWriter err) {
    this.environment = environment;
    this.console = new Console(out, err);
  }

  /** Runs the command that the arguments name, and exits with its code. */
  public static void main(String[] args) {
    // The clients would log each failure that the tool explains itself.
    if (System.getProperty(LOG_LEVEL) == null) {
      System.setProperty(LOG_LEVEL, "off");
      System.setProperty("org.slf4j.simpleLogger.log.io.tieredcache.config", "warn");
    }
    PrintWriter out = new PrintWriter(System.out, true, UTF_8);
    PrintWriter err = new PrintWriter(System.err, true, UTF_8);
    System.exit(new Main(System.getenv(), out, err).run(args));
  }

  int run(String... args) {
    List<String> options = Stream.of(args).takeWhile(arg -> !arg.equals("--")).toList();
    console.json = options.contains("--json");
    // Wherever such a URL stands, a later message could repeat it.
    if (options.stream().anyMatch(URL_WITH_LOGIN.asPredicate())) {
      return console.fail(ExitCode.USAGE, "A URL has a login. " + PASSWORD_ADVICE + ".");
    }
    if (Stream.of(args).anyMatch(arg -> arg.indexOf('\uFFFD') >= 0)) {
      // Going on would evict another key than the one that was meant.
      return console.fail(
          ExitCode.USAGE, "An argument is not valid in this locale. Set LC_ALL=C.UTF-8.");
    }
    return new CommandLine(this)
        .setExpandAtFiles(false) // A key may start with @.
        .setOut(console.out)
        .setErr(console.err)
        .setParameterExceptionHandler((mistake, all) -> explain(mistake, all))
        .setExecutionExceptionHandler((failure, command, parsed) -> explain(failure))
        .execute(args);
  }

  private int explain(ParameterException mistake, String[] args) {
    if (args.length == 0) {
      mistake.getCommandLine().usage(console.err);
      return ExitCode.USAGE;
    }

    String problem =
        mistake instanceof UnmatchedArgumentException unmatched
            ? describe(unmatched)
            : String.valueOf(mistake.getMessage());
    String command = mistake.getCommandLine().getCommandSpec().qualifiedName();
    return console.fail(ExitCode.USAGE, problem + ". See " + command + " --help.");
  }

  /** An argument that was not expected may be a password, so only an option's name is repeated. */
  private static String describe(UnmatchedArgumentException mistake) {
    String first = mistake.getUnmatched().stream().findFirst().orElse("").split("=", 2)[0];
    if (first.matches("-a|--pass.*|--auth")) {
      return PASSWORD_ADVICE;
    } else if (first.matches("--[a-z-]+")) {
      return "There is no option " + first + " at this place";
    }
    return mistake.getCommandLine().getParent() == null
        ? "The first argument must be status, inspect, evict, watch or doctor"
        : "There is an argument too many, or an unknown option. Put -- before a key that starts with -";
  }

  private int explain(Exception failure) {
    String message = String.valueOf(failure.getMessage());
    if (failure instanceof NamespaceCommand.UnknownNamespaceException) {
      return console.fail(ExitCode.NO_NAMESPACE, message);
    } else if (failure instanceof StoreException) {
      return console.fail(ExitCode.UNREACHABLE, "Redis cannot be used: " + message);
    } else if (failure instanceof IllegalArgumentException) {
      return console.fail(ExitCode.USAGE, message);
    }
    return console.fail(ExitCode.BUG, "The tool has failed: " + failure);
  }
}
