package com.shop;

import com.sun.management.HotSpotDiagnosticMXBean;
import java.io.File;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.util.*;
import java.util.concurrent.*;
import org.kit.Kit;

/**
 * A service with a sound working set, and one small leak or its healthy twin. The first argument names the method that
 * serves a request, and the last the dump. Earlier dumps get that name and a number. The comment "feeds" marks the
 * line that a report should give.
 */
public class Service {
    static final int ROUNDS = 3;
    static final int REQUESTS = 600;

    static final class Order {
        final byte[] payload = new byte[1000];
    }

    static final class Session {
        final byte[] payload = new byte[1000];
        boolean closed;
    }

    static final Map<Integer, Order> catalog = new HashMap<>();

    static {
        for (int i = 0; i < 20_000; i++) {
            catalog.put(i, new Order());
        }
    }

    static final List<Map<Integer, Order>> shards = new ArrayList<>();

    static void sharded(int id) {
        while (shards.size() < 16) {
            shards.add(new HashMap<>());
        }
        shards.get(id % 16).put(id, new Order()); // feeds sharded
    }

    private static final Map<String, List<Order>> byCustomer = new ConcurrentHashMap<>();

    static List<Order> ordersOf(String customer) {
        return byCustomer.computeIfAbsent(customer, key -> new ArrayList<>());
    }

    static void behindHelper(int id) {
        ordersOf("customer" + id % 3).add(new Order()); // feeds behindHelper
    }

    static final StringBuilder journal = new StringBuilder();

    static void buffer(int id) {
        journal.append("x".repeat(1000)); // feeds buffer
    }

    static final Kit kit = new Kit();

    static void inLibrary(int id) {
        kit.track(new Order()); // feeds inLibrary
    }

    static final List<Runnable> listeners = new CopyOnWriteArrayList<>();

    static void captured(int id) {
        Order order = new Order();
        listeners.add(() -> order.payload[0]++); // feeds captured
    }

    static final Map<Integer, Session> sessions = new HashMap<>();

    static void closedEntries(int id) {
        Session session = new Session();
        sessions.put(id, session); // feeds closedEntries
        session.closed = true;
    }

    static final ScheduledThreadPoolExecutor timeouts = new ScheduledThreadPoolExecutor(1);

    static void cancelledTasks(int id) {
        timeouts.schedule(() -> {}, 1, TimeUnit.DAYS).cancel(false); // feeds cancelledTasks
    }

    static void removedTasks(int id) {
        timeouts.setRemoveOnCancelPolicy(true);
        cancelledTasks(id);
    }

    static void exitFiles(int id) {
        for (int part = 0; part < 4; part++) {
            new File("no-such-upload-" + id + "-" + part).deleteOnExit(); // feeds exitFiles
        }
    }

    static void pools(int id) throws Exception {
        if (id % 20 == 0) {
            Executors.newFixedThreadPool(1).submit(() -> {}).get(); // feeds pools
        }
    }

    static final List<ByteBuffer> frames = new ArrayList<>();

    static void directBuffers(int id) {
        frames.add(ByteBuffer.allocateDirect(32 << 10)); // feeds directBuffers
    }

    static final Deque<Order> recent = new ArrayDeque<>();

    static void boundedByCode(int id) {
        recent.add(new Order());
        if (recent.size() > 2 * REQUESTS) {
            recent.poll();
        }
    }

    static final ClassValue<List<Order>> perClass = new ClassValue<>() {
        @Override
        protected List<Order> computeValue(Class<?> type) {
            return new ArrayList<>();
        }
    };

    static void classValue(int id) {
        perClass.get(Order.class).add(new Order());
    }

    static final class Scope {
        final List<Scope> children = new ArrayList<>();
        final Order order = new Order();

        Scope(Scope parent) {
            if (parent != null) {
                parent.children.add(this); // feeds childOfParent
            }
        }
    }

    static final Scope root = new Scope(null);

    static void childOfParent(int id) {
        new Scope(root);
    }

    static final class Link {
        final Order order = new Order();
        Link next;
    }

    static Link head;

    static void handMadeList(int id) {
        Link link = new Link();
        link.next = head;
        head = link; // feeds handMadeList
    }

    static Map<Integer, List<Order>> evicting(java.util.function.Predicate<Integer> isFull) {
        return new LinkedHashMap<>() {
            private static final long serialVersionUID = 1;

            @Override
            protected boolean removeEldestEntry(Map.Entry<Integer, List<Order>> eldest) {
                return isFull.test(size());
            }
        };
    }

    static final Map<Integer, List<Order>> neverEvicts = evicting(size -> size < 0);

    static void evictionNeverTrue(int id) {
        neverEvicts.put(id, List.of(new Order()));
    }

    static final Map<Integer, List<Order>> lists = new LinkedHashMap<>() {
        private static final long serialVersionUID = 1;

        @Override
        protected boolean removeEldestEntry(Map.Entry<Integer, List<Order>> eldest) {
            return size() > 200;
        }
    };

    static void withinBound(int id) {
        lists.computeIfAbsent(id % 150, key -> new ArrayList<>()).add(new Order());
    }

    static final List<Order> window = new ArrayList<>();

    static void overwritten(int id) {
        if (id < 3 * REQUESTS) {
            window.add(new Order());
        } else {
            window.set(id % REQUESTS, new Order());
        }
    }

    public static void main(String[] args) throws Exception {
        HotSpotDiagnosticMXBean jvm = ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
        java.lang.reflect.Method serve = Service.class.getDeclaredMethod(args[0], int.class);
        for (int round = 1; round <= ROUNDS; round++) {
            for (int request = 0; request < REQUESTS; request++) {
                serve.invoke(null, round * REQUESTS + request);
            }
            jvm.dumpHeap(round == ROUNDS ? args[1] : args[1] + "." + round + ".hprof", true);
        }
        Runtime.getRuntime().halt(0);
    }
}
