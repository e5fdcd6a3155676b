import java.util.concurrent.CountDownLatch;

/** Finalizer backlog: finalize() waits for a lock that main keeps, so dead images pile up. */
public class StuckFinalizer {
    static final Object graphics = new Object();
    static final CountDownLatch finalizing = new CountDownLatch(1);
    static int released;

    static final class Image {
        final byte[] pixels = new byte[4_000];

        @Override
        @SuppressWarnings({"deprecation", "removal"})
        protected void finalize() {
            finalizing.countDown();
            synchronized (graphics) {
                released++;
            }
        }
    }

    public static void main(String[] args) throws Exception {
        synchronized (graphics) {
            for (int i = 0; i < 3_000; i++) {
                new Image().pixels[0] = 1;
            }
            System.gc();
            finalizing.await();
            Thread.sleep(500); // for the JVM to queue the rest
            Dump.to(args[0]);
        }
    }
}
