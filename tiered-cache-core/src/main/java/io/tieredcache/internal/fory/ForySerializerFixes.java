package io.tieredcache.internal.fory;

import io.tieredcache.internal.types.CodecException;
import java.lang.invoke.SerializedLambda;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.apache.fory.Fory;
import org.apache.fory.context.ReadContext;
import org.apache.fory.context.WriteContext;
import org.apache.fory.resolver.TypeResolver;
import org.apache.fory.serializer.JdkProxySerializer;
import org.apache.fory.serializer.LambdaSerializer;
import org.apache.fory.serializer.Serializer;
import org.apache.fory.serializer.collection.CollectionSerializer;

/** Replaces those of Fory's serializers that lose data, or that get past its check of classes. */
final class ForySerializerFixes {
  private ForySerializerFixes() {}

  static void applyTo(Fory fory) {
    replace(
        fory, ZonedDateTime.class, ForySerializerFixes::writeZoned, ForySerializerFixes::readZoned);
    replace(fory, Locale.class, ForySerializerFixes::writeLocale, ForySerializerFixes::readLocale);
    fory.registerSerializer(List.of().getClass(), new FrozenLists(fory.getTypeResolver()));
    replace(
        fory, frozenEntryClass(), ForySerializerFixes::writeEntry, ForySerializerFixes::readEntry);
    refuse(fory, Class.class);
    refuse(fory, SerializedLambda.class);
    refuse(fory, LambdaSerializer.ReplaceStub.class);
    refuse(fory, JdkProxySerializer.ReplaceStub.class);
  }

  /** Keeps the offset, which tells apart the two halves of a daylight-saving overlap. */
  private static void writeZoned(WriteContext out, ZonedDateTime value) {
    out.writeVarInt64(value.toLocalDate().toEpochDay());
    out.writeVarInt64(value.toLocalTime().toNanoOfDay());
    out.writeVarInt32(value.getOffset().getTotalSeconds());
    out.writeString(value.getZone().getId());
  }

  private static ZonedDateTime readZoned(ReadContext in) {
    LocalDate date = LocalDate.ofEpochDay(in.readVarInt64());
    LocalTime time = LocalTime.ofNanoOfDay(in.readVarInt64());
    ZoneOffset offset = ZoneOffset.ofTotalSeconds(in.readVarInt32());
    return ZonedDateTime.ofInstant(date.atTime(time), offset, ZoneId.of(in.readString()));
  }

  /** Only a tag holds a script or extension; only the three parts hold an ill-formed locale. */
  private static void writeLocale(WriteContext out, Locale value) {
    boolean tagged = !value.getScript().isEmpty() || value.hasExtensions();
    out.writeBoolean(tagged);
    if (tagged) {
      out.writeString(value.toLanguageTag());
    } else {
      out.writeString(value.getLanguage());
      out.writeString(value.getCountry());
      out.writeString(value.getVariant());
    }
  }

  private static Locale readLocale(ReadContext in) {
    return in.readBoolean()
        ? Locale.forLanguageTag(in.readString())
        : new Locale(in.readString(), in.readString(), in.readString());
  }

  @SuppressWarnings("unchecked")
  private static Class<Map.Entry<?, ?>> frozenEntryClass() {
    return (Class<Map.Entry<?, ?>>) Map.entry(0, 0).getClass();
  }

  private static void writeEntry(WriteContext out, Map.Entry<?, ?> entry) {
    out.writeRef(entry.getKey());
    out.writeRef(entry.getValue());
  }

  private static Map.Entry<?, ?> readEntry(ReadContext in) {
    return Map.entry(in.readRef(), in.readRef());
  }

  /** Fory would not ask the policy about the classes that these name. */
  private static <T> void refuse(Fory fory, Class<T> type) {
    replace(fory, type, (out, value) -> refuseCode(), in -> type.cast(refuseCode()));
  }

  private static Object refuseCode() {
    throw new CodecException("it names a Class, a lambda or a proxy where Fory would not check it");
  }

  private static <T> void replace(
      Fory fory,
      Class<T> replaced,
      BiConsumer<WriteContext, T> writer,
      Function<ReadContext, T> reader) {
    fory.registerSerializer(
        replaced,
        new Serializer<T>(fory.getConfig(), replaced, false, true) {
          @Override
          public void write(WriteContext out, T value) {
            writer.accept(out, value);
          }

          @Override
          public T read(ReadContext in) {
            return reader.apply(in);
          }
        });
  }

  /** {@code Stream.toList()} shares its class with {@code List.of()}, but may hold null. */
  @SuppressWarnings({"rawtypes", "unchecked"})
  private static final class FrozenLists extends CollectionSerializer<List> {
    FrozenLists(TypeResolver resolver) {
      super(resolver, (Class<List>) List.of().getClass(), true);
    }

    @Override
    public Collection newCollection(ReadContext in, boolean elementReadAlwaysAdvances) {
      int size = readCollectionSize(in, in.getBuffer(), elementReadAlwaysAdvances);
      setNumElements(size);
      return new ArrayList<>(size);
    }

    @Override
    public List onCollectionRead(Collection elements) {
      return elements.stream().toList();
    }
  }
}
