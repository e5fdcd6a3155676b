import java.util.Vector;

/** Static collection: a Vector that is only added to. Clearing the local variable frees nothing. */
public class GrowingVector {
    static final Vector<Report> history = new Vector<>();

    static final class Report {
        final char[] text = new char[5_000];
    }

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 3_000; i++) {
            Report report = new Report();
            history.add(report);
            report = null;
        }
        Dump.to(args[0]);
    }
}
