// flags:
import java.io.*;
import java.lang.management.ManagementFactory;
import java.nio.channels.FileChannel;
import java.nio.file.*;
import java.security.MessageDigest;
import java.time.*;
import java.util.*;
import java.util.zip.*;

/** Parts of the class library that rest on natives of their own. */
public class Library {
    record Point(int x, List<String> tags) implements Serializable {}
    static class Plain implements Serializable {
        private static final long serialVersionUID = 1;
        final double[] values = {1.5, -2};
    }

    static byte[] zipped(byte[] plain) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (OutputStream out = new GZIPOutputStream(bytes)) { out.write(plain); }
        return bytes.toByteArray();
    }

    public static void main(String[] args) throws Exception {
        byte[] plain = "glass ".repeat(100_000).getBytes("UTF-8");
        System.out.println(Arrays.equals(plain, new GZIPInputStream(new ByteArrayInputStream(zipped(plain))).readAllBytes()));
        for (Checksum sum : List.of(new CRC32(), new Adler32(), new CRC32C())) {
            sum.update(plain, 3, 1000);
            System.out.println(sum.getValue());
        }
        System.out.println(HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest("abc".getBytes("UTF-8"))));
        System.out.println(UUID.randomUUID().version() + " " + Instant.EPOCH.atZone(ZoneId.of("Asia/Tokyo")).plusDays(40));

        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (ObjectOutputStream out = new ObjectOutputStream(bytes)) { out.writeObject(new Object[] {new Point(1, List.of("a")), new Plain()}); }
        Object[] back = (Object[]) new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject();
        System.out.println(back[0] + " " + Arrays.toString(((Plain) back[1]).values));

        Runnable walk = () -> System.out.println(StackWalker.getInstance().walk(frames -> frames.map(Object::toString).toList()).toString());
        walk.run();
        System.out.println(Optional.of(1).map(it -> StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE).getCallerClass()).get());
        System.out.println(Thread.getAllStackTraces().keySet().stream().map(Thread::getName).toList().containsAll(List.of("main", "Finalizer")));
        ManagementFactory.getGarbageCollectorMXBeans().forEach(it -> System.out.println(it.getName() + Arrays.toString(it.getMemoryPoolNames())));
        System.out.println(ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed() > 0);
        System.out.println(java.sql.Date.valueOf("2020-02-29").toLocalDate() + " " + java.sql.Date.class.getClassLoader().getName());

        Path file = Files.write(Files.createTempFile("library", ".bin"), plain);
        try (FileChannel channel = FileChannel.open(file, StandardOpenOption.READ, StandardOpenOption.WRITE, StandardOpenOption.DELETE_ON_CLOSE)) {
            System.out.println(channel.map(FileChannel.MapMode.READ_ONLY, 6, 50).getLong() + " " + channel.lock().isValid());
        }
        try { System.out.println((Integer) (Object) "s"); } catch (ClassCastException e) { System.out.println(e.getMessage()); }
        try { System.arraycopy(plain, 1, new byte[4], 2, 3); } catch (IndexOutOfBoundsException e) { System.out.println(e.getMessage()); }
    }
}
