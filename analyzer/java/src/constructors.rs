//! How the JDK's objects are made anew from their fields. Classes are named with slashes.

/// How the JDK's values are made: the class, a constructor or its static method, and the fields to pass.
#[rustfmt::skip]
pub const CALLS: [([&str; 3], &[&str]); 33] = [
    (["java/lang/Object", "<init>", "()V"], &[]),
    (["java/lang/Boolean", "valueOf", "(Z)Ljava/lang/Boolean;"], &["value"]),
    (["java/lang/Byte", "valueOf", "(B)Ljava/lang/Byte;"], &["value"]),
    (["java/lang/Character", "valueOf", "(C)Ljava/lang/Character;"], &["value"]),
    (["java/lang/Short", "valueOf", "(S)Ljava/lang/Short;"], &["value"]),
    (["java/lang/Integer", "valueOf", "(I)Ljava/lang/Integer;"], &["value"]),
    (["java/lang/Long", "valueOf", "(J)Ljava/lang/Long;"], &["value"]),
    (["java/lang/Float", "valueOf", "(F)Ljava/lang/Float;"], &["value"]),
    (["java/lang/Double", "valueOf", "(D)Ljava/lang/Double;"], &["value"]),
    (["java/math/BigInteger", "<init>", "(I[I)V"], &["signum", "mag"]),
    (["java/math/BigDecimal", "<init>", "(Ljava/math/BigInteger;JII)V"], &["intVal", "intCompact", "scale", "precision"]),
    (["java/io/File", "<init>", "(Ljava/lang/String;)V"], &["path"]),
    (["java/util/Date", "<init>", "(J)V"], &["fastTime"]),
    (["java/util/UUID", "<init>", "(JJ)V"], &["mostSigBits", "leastSigBits"]),
    (["java/util/BitSet", "valueOf", "([J)Ljava/util/BitSet;"], &["words"]),
    (["java/util/Optional", "ofNullable", "(Ljava/lang/Object;)Ljava/util/Optional;"], &["value"]),
    (["java/util/KeyValueHolder", "<init>", "(Ljava/lang/Object;Ljava/lang/Object;)V"], &["key", "value"]),
    (["java/util/AbstractMap$SimpleEntry", "<init>", "(Ljava/lang/Object;Ljava/lang/Object;)V"], &["key", "value"]),
    (["java/util/AbstractMap$SimpleImmutableEntry", "<init>", "(Ljava/lang/Object;Ljava/lang/Object;)V"], &["key", "value"]),
    (["java/util/concurrent/atomic/AtomicBoolean", "<init>", "(Z)V"], &["value"]),
    (["java/util/concurrent/atomic/AtomicInteger", "<init>", "(I)V"], &["value"]),
    (["java/util/concurrent/atomic/AtomicLong", "<init>", "(J)V"], &["value"]),
    (["java/util/concurrent/atomic/AtomicReference", "<init>", "(Ljava/lang/Object;)V"], &["value"]),
    (["java/time/Instant", "ofEpochSecond", "(JJ)Ljava/time/Instant;"], &["seconds", "nanos"]),
    (["java/time/Duration", "ofSeconds", "(JJ)Ljava/time/Duration;"], &["seconds", "nanos"]),
    (["java/time/Period", "of", "(III)Ljava/time/Period;"], &["years", "months", "days"]),
    (["java/time/Year", "of", "(I)Ljava/time/Year;"], &["year"]),
    (["java/time/YearMonth", "of", "(II)Ljava/time/YearMonth;"], &["year", "month"]),
    (["java/time/LocalDate", "of", "(III)Ljava/time/LocalDate;"], &["year", "month", "day"]),
    (["java/time/LocalTime", "of", "(IIII)Ljava/time/LocalTime;"], &["hour", "minute", "second", "nano"]),
    (["java/time/LocalDateTime", "<init>", "(Ljava/time/LocalDate;Ljava/time/LocalTime;)V"], &["date", "time"]),
    (["java/time/ZoneOffset", "ofTotalSeconds", "(I)Ljava/time/ZoneOffset;"], &["totalSeconds"]),
    (["java/time/OffsetDateTime", "<init>", "(Ljava/time/LocalDateTime;Ljava/time/ZoneOffset;)V"], &["dateTime", "offset"]),
];

/// The JDK's shared empty collections, which code may know by their identity.
pub const EMPTY: [(&str, [&str; 3]); 3] = [
    ("java.util.Collections$EmptyList", ["java/util/Collections", "emptyList", "()Ljava/util/List;"]),
    ("java.util.Collections$EmptySet", ["java/util/Collections", "emptySet", "()Ljava/util/Set;"]),
    ("java.util.Collections$EmptyMap", ["java/util/Collections", "emptyMap", "()Ljava/util/Map;"]),
];

/// The collections that are made as themselves. Any other is made as one that keeps the dump's order.
pub const KEPT_CLASSES: [&str; 9] = [
    "java/util/LinkedList",
    "java/util/Vector",
    "java/util/Stack",
    "java/util/TreeSet",
    "java/util/TreeMap",
    "java/util/Hashtable",
    "java/util/concurrent/ConcurrentHashMap",
    "java/util/concurrent/CopyOnWriteArrayList",
    "java/util/concurrent/CopyOnWriteArraySet",
];
