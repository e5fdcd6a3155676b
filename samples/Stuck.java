import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.ReentrantLock;

/** A program to watch: it makes garbage, one thread spins, and two pairs of threads are deadlocked. */
public final class Stuck {
    static final class Account {}

    static volatile Object sink;
    static volatile boolean done;

    public static void main(String[] arguments) throws InterruptedException {
        CountDownLatch allHoldOne = new CountDownLatch(4);
        Account savings = new Account();
        Account current = new Account();
        ReentrantLock index = new ReentrantLock();
        ReentrantLock table = new ReentrantLock();
        new Thread(() -> transfer(savings, current, allHoldOne), "deposit").start();
        new Thread(() -> transfer(current, savings, allHoldOne), "withdraw").start();
        new Thread(() -> lockBoth(index, table, allHoldOne), "reader").start();
        new Thread(() -> lockBoth(table, index, allHoldOne), "writer").start();
        new Thread(Stuck::spin, "spinner").start();
        ExecutorService pool = Executors.newFixedThreadPool(3);
        for (int worker = 0; worker < 3; worker++) {
            pool.execute(() -> {});
        }
        allHoldOne.await();
        Thread.sleep(300);
        System.out.println("ready");

        // With an argument it allocates no more, so that its figures stand still.
        byte[][] recent = new byte[2000][];
        for (int round = 0; arguments.length == 0; round++) {
            recent[round % recent.length] = new byte[4_000];
            sink = new byte[20_000];
            Thread.sleep(round % 10 == 0 ? 10 : 0);
        }
    }

    static void transfer(Account from, Account to, CountDownLatch allHoldOne) {
        synchronized (from) {
            meet(allHoldOne);
            synchronized (to) {
                sink = to;
            }
        }
    }

    static void lockBoth(ReentrantLock first, ReentrantLock second, CountDownLatch allHoldOne) {
        first.lock();
        meet(allHoldOne);
        second.lock();
    }

    static void meet(CountDownLatch latch) {
        latch.countDown();
        while (latch.getCount() > 0) {
            Thread.yield();
        }
    }

    static void spin() {
        while (!done) {
            sink = null;
        }
    }
}
