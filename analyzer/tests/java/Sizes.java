import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import javax.management.ObjectName;

/** Objects whose sizes depend on how the JVM packs fields, and beside the dump the JVM's own histogram. */
public class Sizes {
    static final List<Object> held = new ArrayList<>();

    static class Empty {}

    static class OneLong {
        long a;
    }

    static class FillsTheHole extends OneLong {
        short b;
        byte c;
    }

    static class Bytes {
        byte a;
    }

    static class MoreBytes extends Bytes {
        byte b;
        Object c;
    }

    static class Everything extends MoreBytes {
        boolean d;
        char e;
        double f;
        float g;
        Object h;
    }

    static class Loader extends ClassLoader {
        int a;
    }

    static class Worker extends Thread {
        long a;
    }

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 200; i++) {
            held.addAll(List.of(new Empty(), new OneLong(), new FillsTheHole(), new Bytes(), new MoreBytes()));
            held.addAll(List.of(new Everything(), new Loader(), new Worker(), new Empty[i]));
        }
        Object histogram = ManagementFactory.getPlatformMBeanServer().invoke(
            new ObjectName("com.sun.management:type=DiagnosticCommand"), "gcClassHistogram",
            new Object[] {new String[0]}, new String[] {String[].class.getName()});
        Files.writeString(Path.of(args[0] + ".histogram"), histogram.toString());
        Dump.to(args[0]);
    }
}
