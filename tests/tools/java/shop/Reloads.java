package shop;

import java.lang.instrument.ClassDefinition;
import java.lang.instrument.Instrumentation;
import java.lang.ref.WeakReference;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.IntConsumer;

/** Classes that come and go, or change. The test compiles the class Plugin000. */
public class Reloads extends ClassLoader {
    static Instrumentation instrumentation;

    public static void premain(String arguments, Instrumentation given) {
        instrumentation = given;
    }

    static byte[] plugin(String folder, String name) throws Exception {
        return Files.readString(Path.of(folder, "Plugin000.class"), StandardCharsets.ISO_8859_1)
            .replace("Plugin000", name).getBytes(StandardCharsets.ISO_8859_1);
    }

    static Class<?> load(String name) throws Exception {
        byte[] bytes = plugin("first", name);
        return new Reloads().defineClass(name, bytes, 0, bytes.length);
    }

    static Class<?> run(Class<?> plugin, int size) throws Exception {
        ((IntConsumer) plugin.getConstructor().newInstance()).accept(size);
        return plugin;
    }

    public static void main(String[] arguments) throws Exception {
        if (instrumentation != null) {
            Class<?> plugin = run(load("Plugin000"), 100);
            instrumentation.redefineClasses(new ClassDefinition(plugin, plugin("second", "Plugin000")));
            run(plugin, 200);
            return;
        }
        int unloaded = 0;
        for (int size = 100; size < 130; size++) {
            WeakReference<Class<?>> plugin = new WeakReference<>(run(load("Plugin" + size), size));
            System.gc();
            if (plugin.get() == null) unloaded++;
        }
        System.out.println(unloaded);
    }
}
