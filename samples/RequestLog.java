import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** Thread-local: a pool's threads keep the log of every request that they ever served. */
public class RequestLog {
    static final ThreadLocal<List<byte[]>> log = ThreadLocal.withInitial(ArrayList::new);

    public static void main(String[] args) throws Exception {
        ExecutorService pool = Executors.newFixedThreadPool(3);
        for (int request = 0; request < 600; request++) {
            pool.submit(() -> log.get().add(new byte[50_000])).get();
        }
        Dump.to(args[0]);
        pool.shutdown();
    }
}
