import java.lang.reflect.Field;
import java.math.BigDecimal;
import java.nio.file.*;
import java.time.*;
import java.util.*;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.IntFunction;

/** Sets of keys with many kinds of hash. Some keys are then changed, and it lists how many each set has lost. */
@SuppressWarnings("overrides")
public class Keys {
    static final List<Set<Key>> SETS = new ArrayList<>();
    /** Set once the keys are filed. Some hashes misbehave from then on. */
    static String target;

    interface Key {
        default void change() {}
    }

    enum Size { SMALL, LARGE }

    static class Generated implements Key {
        long id;
        String name;
        Object ignored = Thread.currentThread();
        Generated(int i) { id = i * 7_000_000_007L; name = "né" + i + "€"; }
        String getName() { return name; }
        public void change() { name = null; }
        @Override public int hashCode() { return (59 + Long.hashCode(id)) * 59 + (getName() == null ? 43 : getName().hashCode()); }
    }

    record Pair(int number, List<String> words) implements Key {
        public void change() { words.add("more"); }
    }

    static class Base implements Key {
        short base = -3;
        @Override public int hashCode() { return base; }
    }

    static class Derived extends Base {
        double own;
        Derived(int i) { own = i / 7.0; }
        public void change() { base++; }
        @Override public int hashCode() { return 31 * super.hashCode() + Double.hashCode(own); }
    }

    /** Its table differs in every run, so it must come from the dump. */
    static class Tabled implements Key {
        static final int[] TABLE = new Random().ints(256).toArray();
        final byte[] bytes;
        Tabled(int i) { bytes = new byte[] {(byte) i, -1}; }
        public void change() { bytes[1] = 5; }
        @Override public int hashCode() { return TABLE[bytes[0] & 255] * 3 ^ TABLE[bytes[1] & 255]; }
    }

    static class Values implements Key {
        final Date date = new Date(5);
        final Object[] parts;
        Values(int i) {
            parts = new Object[] {
                i, 'c', 1.5f, true, new BigDecimal("1.50"), new BigDecimal("1e40").setScale(2), new UUID(i, 2), Optional.of("x"),
                LocalDateTime.of(2020, 2, 29, 1, 2), Instant.ofEpochMilli(i), Map.of("k", Set.of(1, 2, 3)), List.of(),
                new TreeSet<>(List.of("b", "a")), Collections.unmodifiableList(new LinkedList<>(List.of(4L))), new long[][] {{i}},
            };
        }
        public void change() { date.setTime(6); }
        @Override public int hashCode() { return Arrays.deepHashCode(parts) + date.hashCode(); }
    }

    static class Switched implements Key {
        Size size = Size.SMALL;
        final DayOfWeek day;
        final int number;
        Switched(int i) { number = i; day = DayOfWeek.of(1 + i % 7); }
        public void change() { size = Size.LARGE; }
        @Override public int hashCode() {
            int factor = switch (size) { case SMALL -> 3; case LARGE -> 5; };
            return (size.name() + factor + day + number + (size == Size.SMALL) + getClass().getName()).hashCode();
        }
    }

    static class Reflective implements Key {
        String text;
        Reflective(int i) { text = "r" + i; }
        public void change() { text += "!"; }
        @Override public int hashCode() {
            return Arrays.stream(getClass().getDeclaredFields()).mapToInt(this::hashOf).sum();
        }
        int hashOf(Field field) {
            try { return Objects.hashCode(field.get(this)); } catch (IllegalAccessException e) { throw new AssertionError(e); }
        }
    }

    static class Nested implements Key {
        final Set<Derived> members = new HashSet<>();
        Nested(int i) { members.add(new Derived(i)); }
        public void change() { members.clear(); }
        @Override public int hashCode() { return members.hashCode() + 1; }
    }

    /** A change does not reach its hash. */
    static class Cached implements Key {
        int value;
        int cached;
        Cached(int i) { value = i + 1; }
        public void change() { value = -1; }
        @Override public int hashCode() { return cached != 0 ? cached : (cached = value * 77); }
    }

    record ByIdentity(int number, Size size) implements Key {}

    record Opaque(int number, Locale locale) implements Key {}

    abstract static class Unruly implements Key {
        final int number = new Random().nextInt();
        abstract void misbehave() throws Exception;
        @Override public int hashCode() {
            while (target != null) {
                try { misbehave(); } catch (IllegalStateException e) { throw e; } catch (Throwable e) { continue; }
            }
            return number;
        }
    }

    static class Loops extends Unruly { void misbehave() {} }

    static class Allocates extends Unruly {
        void misbehave() { for (List<Object> all = new ArrayList<>(); ; ) all.add(new long[1 << 22]); }
    }

    static class Writes extends Unruly { void misbehave() throws Exception { Files.writeString(Path.of(target), "x"); } }

    static class Exits extends Unruly { void misbehave() { System.exit(3); } }

    static class StartsThread extends Unruly { void misbehave() { new Thread().start(); } }

    static class UsesUnsafe extends Unruly { void misbehave() throws Exception { Class.forName("sun.misc.Unsafe"); } }

    static class Throws extends Unruly { void misbehave() { throw new IllegalStateException(); } }

    public static void main(String[] args) throws Exception {
        List<IntFunction<Key>> kinds = List.of(
            Generated::new, i -> new Pair(i, new ArrayList<>(List.of("w"))), Derived::new, Tabled::new, Values::new, Switched::new,
            Reflective::new, Nested::new, Cached::new, i -> new ByIdentity(i, Size.SMALL), i -> new Opaque(i, Locale.UK),
            i -> new Loops(), i -> new Allocates(), i -> new Writes(), i -> new Exits(), i -> new StartsThread(),
            i -> new UsesUnsafe(), i -> new Throws());
        List<String> lost = new ArrayList<>();
        for (IntFunction<Key> kind : kinds) {
            Set<Key> set = switch (SETS.size() % 3) {
                case 0 -> new HashSet<>();
                case 1 -> ConcurrentHashMap.newKeySet();
                default -> Collections.newSetFromMap(new Hashtable<>());
            };
            List<Key> keys = new ArrayList<>();
            for (int i = 0; i < 100; i++) keys.add(kind.apply(i));
            set.addAll(keys);
            SETS.add(set);
            keys.subList(50, 50 + SETS.size()).forEach(Key::change);
            long count = keys.stream().filter(key -> !set.contains(key)).count();
            if (count > 0) lost.add(keys.get(0).getClass().getName() + " " + count);
        }
        Collections.sort(lost);
        Files.write(Path.of(args[0].replace(".hprof", ".lost")), lost);
        target = args[0].replace(".hprof", ".written");
        Dump.to(args[0]);
    }
}
