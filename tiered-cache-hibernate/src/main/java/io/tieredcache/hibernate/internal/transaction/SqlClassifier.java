package io.tieredcache.hibernate.internal.transaction;

import java.util.regex.Pattern;

/** Tells the kinds of statements apart by their words. A mistake costs only misses. */
public final class SqlClassifier {
  private static final String START = "(?is)(?:\\s|/\\*.*?\\*/|--[^\\n]*+)*+";

  /** The verbs that can alter a row, but not a lock clause or a function. */
  private static final Pattern CHANGE =
      Pattern.compile(
          "(?i)\\b((?<!\\bfor |\\bfor no key )update|delete|merge|upsert"
              + "|(replace|truncate)(?!\\s*\\())\\b");

  private static final Pattern INSERT = Pattern.compile("(?i)\\binsert\\b");
  private static final Pattern PROCEDURE =
      Pattern.compile(
          START + "(\\{|(call(?! next value)|exec|execute|begin|declare|do|alter|drop)\\b)");
  private static final Pattern ROLLBACK = Pattern.compile("(?i)\\brollback\\b");
  private static final Pattern SCHEMA_SWITCH =
      Pattern.compile(
          START
              + "(use\\b|(set|alter session set)\\s+(local\\s+|session\\s+|current\\s+)?"
              + "(schema|search_path|current_schema|catalog)\\b)");

  private SqlClassifier() {}

  /** A quick test for most of what Hibernate generates. H2 and Db2 can select from a write. */
  static boolean isPlainQuery(String sql) {
    return sql.startsWith("select ") && !sql.contains(";") && !sql.contains(" table");
  }

  public static boolean mayChangeRows(String sql) {
    return CHANGE.matcher(sql).find();
  }

  public static boolean mayWrite(String sql) {
    return mayChangeRows(sql) || INSERT.matcher(sql).find() || PROCEDURE.matcher(sql).lookingAt();
  }

  static boolean mayRollBack(String sql) {
    return ROLLBACK.matcher(sql).find();
  }

  static boolean switchesSchema(String sql) {
    return SCHEMA_SWITCH.matcher(sql).lookingAt();
  }
}
