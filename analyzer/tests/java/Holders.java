import java.lang.ref.SoftReference;
import java.util.*;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;

/** Memory held in the ways that the top 20 must name. */
public class Holders {
    static final class Item {
        final byte[] payload = new byte[2000];
    }

    static final class Link {
        Link next;
        final Item item = new Item();
    }

    static final class Shop {
        final Set<Item> stock = Collections.synchronizedSet(new HashSet<>());
    }

    static final Map<Integer, Item> byNumber = new ConcurrentHashMap<>();
    static final Shop shop = new Shop();
    static Link chain;
    static final List<SoftReference<byte[]>> soft = new ArrayList<>();

    static void park(CountDownLatch started) {
        byte[] buffer = new byte[50_000];
        started.countDown();
        try {
            Thread.sleep(Long.MAX_VALUE);
        } catch (InterruptedException e) {
            System.out.println(buffer.length);
        }
    }

    public static void main(String[] args) throws Exception {
        List<Item> local = new ArrayList<>();
        for (int i = 0; i < 3000; i++) {
            byNumber.put(i, new Item());
            shop.stock.add(new Item());
            Link link = new Link();
            link.next = chain;
            chain = link;
            local.add(new Item());
        }
        soft.add(new SoftReference<>(new byte[100_000]));
        CountDownLatch started = new CountDownLatch(3);
        for (int i = 0; i < 3; i++) {
            Thread worker = new Thread(() -> park(started), "worker-" + i);
            worker.setDaemon(true);
            worker.start();
        }
        started.await();
        Dump.to(args[0]);
        System.out.println(local.size());
    }
}
