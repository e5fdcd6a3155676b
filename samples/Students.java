import java.util.ArrayList;
import java.util.List;

/** Accumulation: 200 students of 1 MB each, in a local list. */
public class Students {
    static final class Student {
        final byte[] photo = new byte[1_000_000];
    }

    public static void main(String[] args) throws Exception {
        List<Student> students = new ArrayList<>();
        for (int i = 0; i < 200; i++) {
            students.add(new Student());
        }
        Dump.to(args[0]);
        System.out.println(students.size() + " students");
    }
}
