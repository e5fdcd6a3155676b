import java.io.RandomAccessFile;
import java.lang.ref.SoftReference;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.LinkedBlockingQueue;

/** A heap whose every figure is known, with each kind of waste once and a secret in each kind of place. */
public final class Asked {
    static final int PEOPLE = 1000;

    enum Tier { FREE, PAID }

    static class Person {
        int id;
        double score;
        char initial;
        boolean active;
        Tier tier;
        Person friend;
        String name;
        /** Its name is that of a column of every table. */
        String address;
        Long balance;
        List<String> notes = new ArrayList<>();
        Set<Tier> roles = new HashSet<>();
        List<Tier> history = new ArrayList<>(100);
        byte[] scratch = new byte[256];
        Object[] slots = new Object[64];
        int[] weights = {1, 2, 3, 4};
        Object fax;
        Object telex;
    }

    static final class Admin extends Person {}

    static final class Pair {
        Object shared;
    }

    static final class Vault {
        String built = new StringBuilder("TERCES-TLIUB").reverse().toString();
        String literal = "LITERAL-SECRET";
        char[] chars = new StringBuilder("TERCES-RAHC").reverse().toString().toCharArray();
        long number = 0x4c4f4e4753454352L;
        Map<String, String> pins = new HashMap<>();
    }

    static long staticNumber = 0x5354415449435345L;
    static final Vault VAULT = new Vault();
    static final Map<Integer, Person> BY_ID = new HashMap<>();
    static final Pair[] PAIRS = {new Pair(), new Pair()};
    static final LinkedBlockingQueue<Tier> QUEUE = new LinkedBlockingQueue<>(List.of(Tier.values()));
    static final ByteBuffer DIRECT = ByteBuffer.allocateDirect(3 << 20);
    static final ByteBuffer SLICE = DIRECT.slice();
    static final SoftReference<long[]> SOFT = new SoftReference<>(new long[100_000]);
    static ByteBuffer mapped;

    public static void main(String[] arguments) throws Exception {
        build();
        try (RandomAccessFile file = new RandomAccessFile(arguments[0] + ".mapped", "rw")) {
            mapped = file.getChannel().map(FileChannel.MapMode.READ_WRITE, 0, 1 << 20);
        }
        Dump.to(arguments[0]);
    }

    static void build() {
        for (int id = 0; id < PEOPLE; id++) {
            Person person = id % 100 == 0 ? new Admin() : new Person();
            person.id = id;
            person.score = id / 4.0;
            person.initial = (char) ('a' + id % 26);
            person.active = id % 2 == 0;
            person.tier = id % 10 == 0 ? Tier.PAID : Tier.FREE;
            person.friend = id % 10 == 1 ? BY_ID.get(id - 1) : null;
            person.name = (id == 7 ? "Zoë ☃ " : "person-") + id;
            person.address = "street no " + id % 10;
            person.balance = 1000L + id;
            person.roles.add(person.tier);
            person.history.addAll(List.of(Tier.values()));
            person.slots[0] = person.tier;
            BY_ID.put(id, person);
        }
        PAIRS[0].shared = new int[5000];
        PAIRS[1].shared = PAIRS[0].shared;
        VAULT.pins.put(VAULT.built, VAULT.literal);
    }
}
