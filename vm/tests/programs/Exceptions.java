// flags: -ea
/** Exception tables, finally, suppression, VM-raised exceptions, stack traces and the exit code. */
@SuppressWarnings({"finally", "try"})
public class Exceptions {
    static final StringBuilder LOG = new StringBuilder();
    record Resource(String name) implements AutoCloseable {
        public void close() { throw new IllegalStateException("close " + name); }
    }
    static int keepsValue() { int x = 1; try { return x; } finally { x = 2; } }
    static int overrides() { try { throw new Error(); } finally { return 3; } }
    static void unwind(int depth) {
        try {
            if (depth == 0) throw new UnsupportedOperationException("bottom");
            unwind(depth - 1);
        } catch (IllegalArgumentException e) { LOG.append("wrong handler "); }
        finally { LOG.append("finally").append(depth).append(' '); }
    }
    static synchronized void throwHolding() { throw new IllegalStateException(); }
    static void raised(String what, boolean message, Runnable action) {
        try { action.run(); System.out.println(what + ": nothing"); }
        catch (RuntimeException | AssertionError e) { System.out.println(what + ": " + (message ? e : e.getClass().getName())); }
    }

    public static void main(String[] args) {
        System.out.println(keepsValue() + " " + overrides());
        try { unwind(2); } catch (RuntimeException e) {
            System.out.println(LOG);
            for (StackTraceElement f : e.getStackTrace()) System.out.println("  " + f);
        }
        for (int i = 0; i < 4; i++) {
            try { if (i == 0) continue; if (i == 2) break; System.out.println("body " + i); }
            finally { System.out.println("leave " + i); }
        }
        try (Resource a = new Resource("a"); Resource b = new Resource("b")) { throw new RuntimeException("body", new Error("root")); }
        catch (RuntimeException e) { e.printStackTrace(System.out); }
        try { throwHolding(); } catch (IllegalStateException e) { System.out.println("still locked " + Thread.holdsLock(Exceptions.class)); }

        int zero = args.length; int[] none = null; Object text = "s"; Object[] numbers = new Integer[1];
        raised("divide", true, () -> System.out.println(1 / zero));
        raised("long remainder", true, () -> System.out.println(1L % zero));
        raised("index", true, () -> numbers[zero + 3] = null);
        raised("negative size", true, () -> System.out.println(new int[zero - 1].length));
        raised("store", true, () -> numbers[0] = text);
        raised("cast", false, () -> System.out.println((Integer) text));
        raised("null array", false, () -> System.out.println(none.length));
        raised("throw null", false, () -> { throw null; });
        raised("monitor", false, () -> text.notify());
        raised("assert", true, () -> { assert zero > 0 : "enabled"; });
        Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("hook ran")));
        throw new IllegalStateException("uncaught, so the exit code is 1");
    }
}
