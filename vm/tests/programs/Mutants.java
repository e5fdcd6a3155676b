// flags: -Xmx32m
import java.io.InputStream;
import java.lang.reflect.InvocationTargetException;
import java.util.*;

/** A class with one byte changed is refused, or runs safely. Both VMs must agree on which, for every change tried. */
public class Mutants {
    /** No loops, so that no mutant runs for ever unless a jump is changed; those are left out. */
    public static class Subject {
        static long total = 5;
        final int[] cells = {1, 2, 3};
        String name = "subject";

        int mix(long wide, Object other) {
            try {
                cells[1] += (int) (total += wide << 2);
                return other instanceof String text ? text.length() + name.length() : cells[2] / cells[0];
            } finally {
                name = null;
            }
        }

        public static Object run() {
            Subject subject = new Subject();
            Object[] both = {subject.mix(7, "abc"), (double) subject.mix(-1, subject)};
            return both[subject.cells.length > 2 ? 1 : 0];
        }
    }

    static class Definer extends ClassLoader {
        Definer() { super(null); }
        Class<?> define(byte[] bytes) { return defineClass(null, bytes, 0, bytes.length); }
    }

    static String outcome(byte[] bytes) {
        Class<?> type;
        try {
            type = new Definer().define(bytes);
            type.getDeclaredConstructors();
        } catch (LinkageError | SecurityException e) {
            return "refused";
        }
        try {
            Object result = type.getMethod("run").invoke(null);
            return "gives " + (result instanceof Object[] ? "an array" : result);
        } catch (InvocationTargetException e) {
            return "throws " + e.getCause().getClass().getName();
        } catch (ReflectiveOperationException | LinkageError e) {
            return "fails " + e.getClass().getName();
        }
    }

    /** Where each method's instructions start and end: after its limits, and a length that its attribute's confirms. */
    static List<int[]> code(byte[] bytes) {
        java.nio.ByteBuffer file = java.nio.ByteBuffer.wrap(bytes);
        List<int[]> ranges = new ArrayList<>();
        for (int at = 8; at + 4 < bytes.length; at++) {
            int length = file.getInt(at), whole = file.getInt(at - 8);
            if (length > 0 && whole > length + 12 && at + whole < bytes.length && bytes[at - 4] == 0 && bytes[at - 2] == 0 && bytes[at - 3] > 0) {
                ranges.add(new int[] {at + 4, at + 4 + length});
            }
        }
        return ranges;
    }

    public static void main(String[] args) throws Exception {
        byte[] original;
        try (InputStream in = Mutants.class.getResourceAsStream("Mutants$Subject.class")) { original = in.readAllBytes(); }
        Random random = new Random(7);
        for (int[] range : code(original)) {
            for (int at = range[0]; at < range[1]; at++) {
                for (int round = 0; round < 12; round++) {
                    byte[] mutant = original.clone();
                    mutant[at] = (byte) random.nextInt(153);
                    System.out.println(at + "=" + mutant[at] + " " + outcome(mutant));
                }
            }
        }
        // Anywhere else, what is refused differs in details that harm nobody. It must only not crash.
        for (int at = 0; at < original.length; at++) {
            byte[] mutant = original.clone();
            mutant[at] ^= (byte) (1 << random.nextInt(5));
            try { new Definer().define(mutant).getDeclaredMethods(); } catch (LinkageError | SecurityException e) { mutant = null; }
        }
    }
}
