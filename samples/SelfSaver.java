/** Resurrected finalizer: an object saves itself in finalize(). It is its class's only one, so this needs --classpath. */
public class SelfSaver {
    static volatile SelfSaver saved;

    @Override
    @SuppressWarnings({"deprecation", "removal"})
    protected void finalize() {
        saved = this;
    }

    public static void main(String[] args) throws Exception {
        new SelfSaver();
        while (saved == null) {
            System.gc();
            Thread.sleep(20);
        }
        Dump.to(args[0]);
    }
}
