import java.net.URL;
import java.net.URLClassLoader;
import java.util.ArrayList;
import java.util.List;

/** Class loader: each plugin's loader is closed, but its listener is never taken back. */
public class PluginReload {
    static final List<Object> listeners = new ArrayList<>();

    public static final class Plugin {
        static final byte[] icons = new byte[5_000_000];
    }

    public static void main(String[] args) throws Exception {
        URL[] code = {PluginReload.class.getProtectionDomain().getCodeSource().getLocation()};
        for (int reload = 0; reload < 5; reload++) {
            try (URLClassLoader loader = new URLClassLoader(code, null)) {
                listeners.add(loader.loadClass("PluginReload$Plugin").getConstructor().newInstance());
            }
        }
        Dump.to(args[0]);
    }
}
