import java.nio.charset.Charset;
import java.util.*;
import java.util.concurrent.*;

/** Heaps that hold secrets, or that invite a wrong answer. The first argument names a method, and the last the dump. */
@SuppressWarnings("overrides")
public class Faults {
    static Object[] before;
    static Object kept;
    static Map<Object, Object> map = new HashMap<>();
    static final ThreadLocal<List<Object>> LOCAL = ThreadLocal.withInitial(ArrayList::new);

    static void start(String name, Runnable work) throws InterruptedException {
        Thread thread = new Thread(work, name);
        thread.setDaemon(true);
        thread.start();
        while (thread.getState() == Thread.State.RUNNABLE) Thread.sleep(5);
    }

    static void forever() {
        new Semaphore(0).acquireUninterruptibly();
    }

    static void secrets() throws Exception {
        List<Object> boxes = new ArrayList<>();
        for (char letter : "hunter2".toCharArray()) boxes.addAll(List.of(letter, (byte) letter, (int) letter, letter % 2 == 0));
        kept = boxes;
        start("http-exec-7 GET /reset?token=CANARY", () -> {
            List<byte[]> rows = new ArrayList<>();
            for (int i = 0; i < 200; i++) rows.add(new byte[200]);
            forever();
            rows.clear();
        });
    }

    record Encoded(String text) {
        @Override public int hashCode() { return Arrays.hashCode(text.getBytes(Charset.defaultCharset())); }
    }

    record Lowered(String text) {
        @Override public int hashCode() { return text.toLowerCase().hashCode(); }
    }

    record Ordered(Set<Integer> numbers) {
        @Override public int hashCode() { return new ArrayList<>(numbers).hashCode(); }
    }

    record OrderedWithin(int number) {
        @Override public int hashCode() {
            return number % 2 == 0 ? number : new ArrayList<>(Set.of(number, number + 1, number + 2, number + 3)).hashCode();
        }
    }

    record Tabled(Hashtable<Integer, Integer> table) {
        @Override public int hashCode() { return new ArrayList<>(table.keySet()).hashCode(); }
    }

    record Tenanted(int number) {
        @Override public int hashCode() { return number % 2 == 0 ? number : System.getProperty("tenant", "").hashCode(); }
    }

    record Inspected(List<Integer> list, String text) {
        @Override public int hashCode() {
            return (list instanceof ArrayList ? 1 : 0) + (list == Collections.EMPTY_LIST ? 2 : 0) + (text == "own" ? 4 : 0);
        }
    }

    /** No key here was changed while in a map. It is run with ISO-8859-1 and Turkish as its defaults. */
    static void soundKeys() {
        map.put(List.of("a", new Object()), 1);
        map.put(Set.of("a", new Object()), 1);
        System.setProperty("tenant", "shop");
        map.put(new Inspected(Collections.unmodifiableList(new ArrayList<>()), "a"), 1);
        map.put(new Inspected(Collections.emptyList(), "b"), 1);
        map.put(new Inspected(new ArrayList<>(), "own"), 1);
        for (int i = 0; i < 40; i++) {
            boolean isOdd = i % 2 == 1;
            map.put(new Tenanted(i), i);
            map.put(new Inspected(new ArrayList<>(), "text" + i), i);
            map.put(new Encoded((isOdd ? "é" : "e") + i), i);
            map.put(new Lowered((isOdd ? "I" : "A") + i), i);
            map.put(new Ordered(isOdd ? Set.of(i, i + 7, i + 50, i + 99) : Set.of(i)), i);
            map.put(new OrderedWithin(i), i);
            Hashtable<Integer, Integer> table = new Hashtable<>(500);
            for (int key = 0; key < (isOdd ? 6 : 1); key++) table.put(i + 40 * key, 0);
            map.put(new Tabled(table), i);
        }
        Map<List<Integer>, Integer> cleared = new HashMap<>();
        cleared.put(new ArrayList<>(List.of(1)), 1);
        List<Map.Entry<List<Integer>, Integer>> copied = new ArrayList<>(cleared.entrySet());
        cleared.clear();
        copied.get(0).getKey().add(2);
        kept = copied;
    }

    static final class Deep {
        final Map<List<Integer>, Integer> index = new HashMap<>();
    }

    /** The shortest path to the changed key's node is through a copy of the entries. */
    static void changedBehindCopy() {
        Deep deep = new Deep();
        deep.index.put(new ArrayList<>(List.of(1)), 1);
        before = deep.index.entrySet().toArray();
        deep.index.keySet().forEach(key -> key.add(2));
        kept = List.of(List.of(deep));
    }

    /** A thread that holds one bin keeps the resize from ending. */
    static void resizing() throws Exception {
        Map<Integer, Integer> growing = new ConcurrentHashMap<>();
        kept = growing;
        for (int i = 1; i < 90; i++) growing.put(i, i);
        start("holder", () -> growing.computeIfAbsent(0, key -> { forever(); return 0; }));
        start("resizer", () -> { for (int i = 90; i < 200; i++) growing.put(i, i); });
    }

    static void fill(int entries) {
        for (int i = 0; i < entries; i++) {
            map.put("key" + i, i);
            LOCAL.get().add(new byte[20]);
        }
    }

    /** The array is full from the start, and the maps in it grow. */
    static void striped() {
        Map<?, ?>[] shards = new Map<?, ?>[64];
        for (int shard = 0; shard < shards.length; shard++) {
            Map<Integer, byte[]> entries = new HashMap<>();
            for (int i = 0; i < 400; i++) entries.put(i, new byte[1000]);
            shards[shard] = entries;
        }
        kept = shards;
    }

    static void nested() {
        List<Object> list = new ArrayList<>(List.of("first", new HashSet<>(Set.of(new Deep()))));
        kept = Collections.synchronizedMap(new HashMap<>(Map.of("CANARY", list)));
    }

    static final class Service {
        final List<byte[]> orders = new ArrayList<>();
        final List<byte[]> events = new ArrayList<>();
    }

    static void twoLeaks() {
        Service service = new Service();
        for (int i = 0; i < 20_000; i++) {
            service.orders.add(new byte[1000]);
            service.events.add(new byte[1000]);
        }
        kept = new Object[] {service};
    }

    static void soft() { kept = new java.lang.ref.SoftReference<>(new byte[20 << 20]); }

    static final class Plugin extends ClassLoader {
        final byte[] resources = new byte[1 << 20];
    }

    /** A static field and a thread share the loaders, which puts each at the top of the tree. */
    static void loaders() throws InterruptedException {
        List<Object> proxies = new ArrayList<>();
        for (int i = 0; i < 6; i++) {
            Plugin loader = new Plugin();
            proxies.add(loader);
            proxies.add(java.lang.reflect.Proxy.newProxyInstance(loader, new Class<?>[] {Runnable.class}, (p, m, a) -> null));
        }
        kept = proxies;
        Object[] copy = proxies.toArray();
        start("sharer", () -> { forever(); System.out.println(copy.length); });
    }

    record Chained(Chained next, byte[] load) {}

    static void chain(int links) {
        Chained first = null;
        for (int i = 0; i < links; i++) first = new Chained(first, new byte[1000]);
        kept = first;
    }

    static void eightLinks() { chain(8); }

    static void thousandLinks() { chain(1000); }

    static void one() { fill(1); }

    static void hundred() { fill(100); }

    static void thousand() { fill(1000); }

    /** A walk for each object would take hours here. */
    static void awkward() {
        List<Object> shared = new ArrayList<>();
        List<Object> locals = new ArrayList<>();
        Map<Object, Object> linked = new LinkedHashMap<>();
        Deque<Object> chain = new LinkedList<>();
        for (int i = 0; i < 60_000; i++) {
            map.put(List.of(i, shared), i);
            ThreadLocal<int[]> local = ThreadLocal.withInitial(() -> new int[1]);
            local.get();
            locals.add(local);
            linked.put(i, "value");
            chain.add(i);
        }
        for (int i = 0; i < 60_000; i++) shared.add("member");
        kept = List.of(locals, linked, chain);
    }

    public static void main(String[] args) throws Exception {
        Faults.class.getDeclaredMethod(args[0]).invoke(null);
        Dump.to(args[1]);
    }
}
