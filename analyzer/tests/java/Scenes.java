import java.io.FileInputStream;
import java.lang.ref.SoftReference;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.channels.FileChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.*;
import java.util.concurrent.*;

/** Leaks and their healthy twins. The first argument names a method, and the last the dump. */
public class Scenes {
    static final class Item {
        final byte[] payload = new byte[4000];
    }

    static Map<Object, Object> first;
    static Map<Object, Object> second;
    static Map<Object, Object> third;
    static Collection<Object> list;
    static Object other;

    static Map<Object, Object> filled(Map<Object, Object> map, int entries) {
        for (int i = 0; i < entries; i++) {
            map.put(i, new Item());
        }
        return map;
    }

    static void quarters() {
        first = filled(new HashMap<>(), 5000);
        second = filled(new ConcurrentHashMap<>(), 5001);
        third = filled(new TreeMap<>(), 5002);
        other = new byte[20_000_000];
    }

    static void twoIndexes() {
        first = filled(new HashMap<>(), 6000);
        second = new TreeMap<>(first);
    }

    static final class Manager {
        final Map<Object, Object> sessions = new HashMap<>();
        int maxSessions;
    }

    static final class ServerLoader extends ClassLoader {
        final Manager manager = new Manager();
    }

    static void behindLoader() {
        ServerLoader loader = new ServerLoader();
        loader.manager.maxSessions = filled(loader.manager.sessions, 6007).size();
        other = loader;
    }

    static final class Elsewhere {
        static List<Object> all;
    }

    static void twoClasses() {
        Elsewhere.all = new ArrayList<>(filled(new HashMap<>(), 6000).values());
        other = new LinkedList<>(Elsewhere.all);
    }

    static final class Link {
        Link next;
        Link previous;
        final Item item = new Item();
    }

    static void heldAtBothEnds() {
        Link head = new Link();
        Link tail = head;
        for (int i = 1; i < 6000; i++) {
            tail.next = new Link();
            tail.next.previous = tail;
            tail = tail.next;
        }
        other = head;
        Elsewhere.all = List.of(tail);
    }

    static void busyThreads() throws Exception {
        CountDownLatch started = new CountDownLatch(120);
        for (int i = 0; i < 120; i++) {
            Thread worker = new Thread(() -> {
                byte[] buffer = new byte[200_000];
                started.countDown();
                while (buffer[0] == 0) {
                    java.util.concurrent.locks.LockSupport.park();
                }
            });
            worker.setDaemon(true);
            worker.start();
        }
        started.await();
    }

    static void nestedLists() {
        for (int i = 0; i < 5000; i++) {
            list = new ArrayList<>(Arrays.asList(new byte[400], list));
        }
    }

    static void fewLongLists() {
        first = new HashMap<>();
        for (int tenant = 0; tenant < 8; tenant++) {
            first.put(tenant, new ArrayList<>(filled(new HashMap<>(), 1000).values()));
        }
    }

    record Page(int number) {}

    record Layout(Page page, Item item) {}

    static void weakMapPinned() {
        first = new WeakHashMap<>();
        for (int i = 0; i < 6000; i++) {
            Page page = new Page(i);
            first.put(page, new Layout(page, new Item()));
        }
    }

    static final class Stack {
        Object[] slots = new Object[16];
        int top;
    }

    static void handMadeStack() {
        Stack stack = new Stack();
        while (stack.top < 6000) {
            if (stack.top == stack.slots.length) {
                stack.slots = Arrays.copyOf(stack.slots, 2 * stack.top);
            }
            stack.slots[stack.top++] = new Item();
        }
        stack.top = 0;
        other = stack;
    }

    static void changedLists() {
        first = new HashMap<>();
        for (int i = 0; i < 50; i++) {
            List<Object> key = new ArrayList<>(Arrays.asList("€" + i, 1.5 * i, 7L << i, true, null, new Date(i)));
            key.add(Map.of('c', Set.of(i, 2.5f)));
            first.put(key, i);
            if (i % 10 == 0) {
                key.add("changed");
            }
        }
    }

    static void openSockets() throws Exception {
        ServerSocket server = new ServerSocket(0, 500, InetAddress.getLoopbackAddress());
        other = server;
        list = new ArrayList<>();
        for (int i = 0; i < 240; i++) {
            AutoCloseable connection = i % 2 == 0
                ? new Socket(server.getInetAddress(), server.getLocalPort())
                : SocketChannel.open(server.getLocalSocketAddress());
            list.add(connection);
            if (i < 20) {
                connection.close();
            }
        }
    }

    static void hugeRequest() {
        first = filled(new HashMap<>(), 17_000);
        List<Item> rows = new ArrayList<>();
        while (rows.size() < Integer.MAX_VALUE) {
            rows.add(new Item());
        }
    }

    static void small() {
        first = filled(new HashMap<>(), 6000);
        list = new ArrayList<>(filled(new HashMap<>(), 200).values());
        other = (Runnable) () -> {};
    }

    static void grown() {
        Runnable shiftsLambdaNumbers = () -> {};
        shiftsLambdaNumbers.run();
        small();
        list.addAll(filled(new HashMap<>(), 500).values());
    }

    static void boundedCaches() {
        @SuppressWarnings("serial")
        Map<Object, Object> recent = new LinkedHashMap<>() {
            @Override
            protected boolean removeEldestEntry(Map.Entry<Object, Object> eldest) {
                return size() > 5000;
            }
        };
        first = filled(recent, 9000);
        list = new LinkedBlockingQueue<>(5000);
        list.addAll(filled(new HashMap<>(), 5000).values());
        other = List.copyOf(filled(new HashMap<>(), 5000).values());
    }

    static void softAndWeak() {
        first = new HashMap<>();
        second = new WeakHashMap<>();
        List<Page> keys = new ArrayList<>();
        for (int i = 0; i < 6000; i++) {
            first.put(i, new SoftReference<>(new Item()));
            keys.add(new Page(i));
            second.put(keys.get(i), new Item());
        }
    }

    static void jdkTable() {
        for (int i = 0; i < 6000; i++) {
            System.getProperties().put("key" + i, new Item());
        }
    }

    static void closedFiles() throws Exception {
        Path file = Files.createTempFile("closed", null);
        list = new ArrayList<>();
        for (int i = 0; i < 200; i++) {
            try (FileInputStream stream = new FileInputStream(file.toFile()); FileChannel channel = FileChannel.open(file)) {
                list.addAll(List.of(stream, channel));
            }
        }
        Files.delete(file);
    }

    public static void main(String[] args) throws Exception {
        Scenes.class.getDeclaredMethod(args[0]).invoke(null);
        Dump.to(args[1]);
    }
}
