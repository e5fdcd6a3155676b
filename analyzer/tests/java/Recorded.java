import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import jdk.jfr.FlightRecorder;

/**
 * Leaks beside much garbage, under Flight Recorder. It saves the recording beside the dump that the last argument
 * names. Without arguments it says "ready", and goes on leaking.
 */
public class Recorded {
    static final List<byte[]> kept = new ArrayList<>();
    static volatile Object garbage;

    static byte[] page() {
        return new byte[20_000]; // allocates
    }

    static void serve(int requests) {
        for (int i = 0; i < requests; i++) {
            kept.add(page()); // adds
            garbage = new long[8000];
        }
    }

    public static void main(String[] args) throws Exception {
        serve(1000);
        // Each snapshot ends a chunk.
        FlightRecorder.getFlightRecorder().takeSnapshot().close();
        serve(1000);
        if (args.length == 0) {
            System.out.println("ready");
            for (int i = 0; i < 1500; i++) {
                serve(5);
                Thread.sleep(20);
            }
            return;
        }
        Dump.to(args[0]);
        FlightRecorder.getFlightRecorder().getRecordings().get(0).dump(Path.of(args[0] + ".jfr"));
    }
}
