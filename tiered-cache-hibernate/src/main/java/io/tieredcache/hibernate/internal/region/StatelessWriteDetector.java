package io.tieredcache.hibernate.internal.region;

import static java.util.stream.Collectors.toSet;

import com.google.common.collect.HashMultimap;
import com.google.common.collect.Multimap;
import io.tieredcache.hibernate.internal.transaction.SqlClassifier;
import java.util.Collections;
import java.util.HashSet;
import java.util.Locale;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.hibernate.Version;
import org.hibernate.cache.spi.access.CachedDomainDataAccess;
import org.hibernate.engine.spi.SharedSessionContractImplementor;
import org.hibernate.metamodel.MappingMetamodel;
import org.hibernate.persister.collection.CollectionPersister;
import org.hibernate.persister.entity.EntityPersister;

/**
 * Finds what a stateless session writes from its SQL, since Hibernate reports only some of it. The
 * SQL is not parsed: any word that is a table's name counts, so a mistake costs only misses.
 */
public final class StatelessWriteDetector {
  private static final boolean ENTITIES_ARE_REPORTED = !Version.getVersionString().startsWith("6.");
  private static final Pattern WORD = Pattern.compile("(?U)\\w+");

  private final Set<String> mapped = new HashSet<>();
  private final Multimap<String, CachedDomainDataAccess> byAddedRow = HashMultimap.create();
  private final Multimap<String, CachedDomainDataAccess> byChangedRow = HashMultimap.create();

  StatelessWriteDetector(MappingMetamodel model) {
    model.forEachEntityDescriptor(this::addEntity);
    model.forEachCollectionDescriptor(this::addCollection);
  }

  private void addEntity(EntityPersister entity) {
    for (String table : map(entity.getPropertySpaces())) {
      if (entity.canWriteToCache() && !ENTITIES_ARE_REPORTED) {
        byChangedRow.put(table, entity.getCacheAccessStrategy());
      }
      if (entity.hasNaturalIdentifier() && entity.hasNaturalIdCache()) {
        byChangedRow.put(table, entity.getNaturalIdCacheAccessStrategy());
      }
    }
  }

  private void addCollection(CollectionPersister collection) {
    Set<String> own = map(collection.getCollectionSpaces());
    if (collection.hasCache()) {
      CachedDomainDataAccess access = collection.getCacheAccessStrategy();
      own.forEach(table -> byAddedRow.put(table, access));
      own.forEach(table -> byChangedRow.put(table, access));
      map(collection.getOwnerEntityPersister().getPropertySpaces())
          .forEach(table -> byChangedRow.put(table, access));
    }
  }

  /** Notes the tables as mapped, and returns the last word of each name. */
  private Set<String> map(String[] tables) {
    Set<String> names =
        Stream.of(tables)
            .map(table -> wordsOf(table).reduce(table, (earlier, later) -> later))
            .collect(toSet());
    mapped.addAll(names);
    return names;
  }

  private static Stream<String> wordsOf(String text) {
    return WORD.matcher(text.toLowerCase(Locale.ROOT)).results().map(MatchResult::group);
  }

  /** Notes the regions that a statement may change. Returns whether it writes at all. */
  public boolean note(String sql, SharedSessionContractImplementor session) {
    if (!SqlClassifier.mayWrite(sql)) {
      return false;
    }
    Set<String> words = wordsOf(sql).collect(toSet());
    if (Collections.disjoint(words, mapped)) {
      byChangedRow.values().forEach(access -> access.removeAll(session)); // A view or a procedure.
      return true;
    }
    Multimap<String, CachedDomainDataAccess> affected =
        SqlClassifier.mayChangeRows(sql) ? byChangedRow : byAddedRow;
    words.forEach(word -> affected.get(word).forEach(access -> access.removeAll(session)));
    return true;
  }
}
