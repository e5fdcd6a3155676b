import java.io.BufferedReader;
import java.io.FileReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Unclosed resource: each job opens the same file, and stays in a list without closing it. */
public class UnclosedFiles {
    static final List<BufferedReader> readers = new ArrayList<>();

    public static void main(String[] args) throws Exception {
        Path template = Files.createTempFile("template", ".txt");
        for (int job = 0; job < 200; job++) {
            BufferedReader reader = new BufferedReader(new FileReader(template.toFile()));
            reader.readLine();
            readers.add(reader);
        }
        Dump.to(args[0]);
        template.toFile().deleteOnExit();
    }
}
