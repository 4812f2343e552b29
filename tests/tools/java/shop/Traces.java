package shop;

import java.io.PrintStream;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Proxy;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;

/** Compresses a different size by each of several ways, and prints what Java says the stack is. */
public class Traces {
    static final Packer packer = new Packer();
    static final boolean[] isPrinted = new boolean[1000];
    static PrintStream out;

    static void print(int size, StackTraceElement[] trace) {
        isPrinted[size] = true;
        for (StackTraceElement frame : trace)
            out.println(size + " " + frame.getClassName() + "." + frame.getMethodName() + " " + frame.getFileName() + " "
                        + Math.max(frame.getLineNumber(), 0));
    }

    static void pack(int size) {
        if (packer.pack(size) > 0 && !isPrinted[size]) print(size, new Throwable().getStackTrace());
    }

    static class Order {
        Order() {
            pack(101);
        }
    }

    static class Catalog {
        static {
            pack(102);
        }
    }

    static void größe𝒳() {
        pack(103);
    }

    static void descend(int levels) {
        if (levels == 0) pack(104);
        else descend(levels - 1);
    }

    static void hot() {
        pack(105);
    }

    public static void main(String[] arguments) throws Throwable {
        out = new PrintStream(System.out, true, "UTF-8");
        new Order();
        new Catalog();
        größe𝒳();
        descend(30);
        for (int i = 0; i < 20000; i++) hot();
        IntStream.of(106).forEach(size -> pack(size));
        Thread thread = new Thread(() -> pack(107));
        thread.start();
        thread.join();
        IntConsumer proxy = (IntConsumer) Proxy.newProxyInstance(Traces.class.getClassLoader(), new Class<?>[] {IntConsumer.class},
            (self, method, sizes) -> { pack((Integer) sizes[0]); return null; });
        proxy.accept(108);
        var handle = MethodHandles.lookup().findStatic(Traces.class, "pack", MethodType.methodType(void.class, int.class));
        for (int i = 0; i < 500; i++) handle.invoke(109);
    }
}
