import java.nio.file.Files;
import java.nio.file.Path;
import java.util.*;
import java.util.concurrent.*;

/** One of each collection in a static field, and beside the dump what the JVM itself says is in them. */
public class Values {
    static final List<Integer> NUMBERS = List.of(5, 3, 8, 1, 13, 21, 2, 34, 55, 89, 144, 233);
    static final Map<String, Object> ALL = new TreeMap<>();

    static String latin = "café";
    static String wide = "€ and 𝐀";
    static StringBuilder builder = new StringBuilder(100).append("built");
    static Double real = 2.5;
    static TimeUnit unit = TimeUnit.DAYS;

    /** Keys that all land in one bin, which then becomes a tree. */
    record Colliding(int number) {
        @Override
        public int hashCode() {
            return 7;
        }

        @Override
        public boolean equals(Object other) {
            return other instanceof Colliding same && same.number == number;
        }
    }

    static void add(String name, Collection<Integer> collection) {
        collection.addAll(NUMBERS);
        ALL.put(name, collection);
    }

    static void add(String name, Map<Integer, Integer> map) {
        NUMBERS.forEach(number -> map.put(number, -number));
        ALL.put(name, map);
    }

    public static void main(String[] args) throws Exception {
        ArrayDeque<Integer> turned = new ArrayDeque<>(16);
        for (int i = 0; i < 10; i++) {
            turned.add(i);
            turned.remove();
        }
        add("ArrayDeque", turned);
        for (Collection<Integer> each : List.<Collection<Integer>>of(
                new ArrayList<>(), new Vector<>(), new Stack<>(), new LinkedList<>(), new HashSet<>(),
                new LinkedHashSet<>(), new TreeSet<>(), new PriorityQueue<>(), new ArrayBlockingQueue<>(20),
                new ConcurrentLinkedQueue<>(), new ConcurrentLinkedDeque<>(), new ConcurrentSkipListSet<>(),
                new CopyOnWriteArrayList<>(), new CopyOnWriteArraySet<>(), new LinkedBlockingQueue<>(),
                new LinkedBlockingDeque<>(), new LinkedTransferQueue<>(), new PriorityBlockingQueue<>(),
                ConcurrentHashMap.newKeySet(), Collections.synchronizedList(new LinkedList<>()),
                Collections.newSetFromMap(new IdentityHashMap<>()))) {
            add(each.getClass().getName(), each);
        }
        for (Map<Integer, Integer> each : List.<Map<Integer, Integer>>of(
                new HashMap<>(), new LinkedHashMap<>(), new TreeMap<>(), new Hashtable<>(), new WeakHashMap<>(),
                new IdentityHashMap<>(), new ConcurrentHashMap<>(), new ConcurrentSkipListMap<>(),
                Collections.synchronizedMap(new HashMap<>()))) {
            add(each.getClass().getName(), each);
        }
        Properties properties = new Properties();
        properties.put(1, 2);
        for (Object each : List.of(
                properties, List.of(1), List.copyOf(NUMBERS), Set.of(1, 2), Set.copyOf(NUMBERS), Map.of(1, 2),
                Map.of(1, 2, 3, 4), Arrays.asList(1, null, 3), Collections.singleton(4), Collections.emptyList(),
                Collections.singletonMap(1, 2), Collections.unmodifiableSet(new TreeSet<>(NUMBERS)))) {
            ALL.put(each.getClass().getName(), each);
        }
        Map<Colliding, Integer> treeBins = new ConcurrentHashMap<>();
        for (int i = 0; i < 100; i++) {
            treeBins.put(new Colliding(i), i);
        }

        List<String> lines = new ArrayList<>();
        ALL.forEach((name, each) -> {
            Collection<?> entries = each instanceof Map<?, ?> map ? map.entrySet() : (Collection<?>) each;
            lines.add(name + " " + String.join(" ", entries.stream().map(String::valueOf).toList()));
        });
        Files.write(Path.of(args[0] + ".expected"), lines);
        colliding = treeBins;
        Dump.to(args[0]);
    }

    static Object colliding;
}
