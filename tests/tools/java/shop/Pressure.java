package shop;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.atomic.AtomicLong;

/** Compresses on several threads while the JVM is busy with something else, which the argument names. */
public class Pressure {
    static final int THREADS = 4, CALLS = 500;
    static final AtomicLong packed = new AtomicLong();
    static volatile boolean isDone;
    static volatile Object garbage;
    static Object[] ballast;

    static void work(Packer packer) {
        packed.addAndGet(packer.pack(4000));
    }

    static Thread start(ThreadFactory factory, Runnable task) {
        Thread thread = factory.newThread(task);
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    static void repeat(ThreadFactory factory, Runnable step) {
        start(factory, () -> {
            while (!isDone) step.run();
        });
    }

    static void workOn(ThreadFactory... factories) throws InterruptedException {
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < THREADS; i++) {
            Packer packer = new Packer();
            threads.add(start(factories[i % factories.length], () -> {
                for (int call = 0; call < CALLS; call++) {
                    work(packer);
                    if (call % 8 == 0) Thread.yield();
                }
            }));
        }
        for (Thread thread : threads) thread.join();
    }

    static void makeGarbage() {
        try {
            garbage = new byte[4000];
        } catch (OutOfMemoryError error) {
            garbage = null; // a collector may give up while others are in critical regions
        }
    }

    /** Compresses once with no room left, and then frees a little. */
    static void fillHeap() {
        Packer packer = new Packer();
        work(packer); // linking needs some heap
        try {
            for (;;) {
                Object[] link = new Object[4096];
                link[0] = ballast;
                ballast = link;
            }
        } catch (OutOfMemoryError full) {
            work(packer);
        }
        for (int freed = 0; freed < 600 && ballast != null; freed++) ballast = (Object[]) ballast[0];
    }

    /** A new virtual thread allocates room for its frames when it first yields. */
    static void yieldFrom(int depth) {
        if (depth > 0) yieldFrom(depth - 1);
        else Thread.yield();
    }

    static void yieldOnNewThread(ThreadFactory virtual) {
        try {
            start(virtual, () -> yieldFrom(1000)).join();
        } catch (InterruptedException impossible) {
            throw new AssertionError(impossible);
        }
    }

    static ThreadFactory virtualThreads() throws ReflectiveOperationException {
        Object builder = Thread.class.getMethod("ofVirtual").invoke(null);
        return (ThreadFactory) Class.forName("java.lang.Thread$Builder").getMethod("factory").invoke(builder);
    }

    /** The JVM inflates each class itself if its image is compressed. */
    static void loadClasses() throws Exception {
        var image = java.nio.file.FileSystems.getFileSystem(java.net.URI.create("jrt:/"));
        try (var files = java.nio.file.Files.list(image.getPath("/modules/java.base/java/util/concurrent"))) {
            for (String name : (Iterable<String>) files.map(file -> file.getFileName().toString())::iterator)
                if (name.endsWith(".class")) Class.forName("java.util.concurrent." + name.replace(".class", ""), false, null);
        }
    }

    public static void main(String[] arguments) throws Exception {
        switch (arguments[0]) {
        case "full-heap":
            fillHeap();
            repeat(Thread::new, Pressure::makeGarbage);
            workOn(Thread::new);
            break;
        case "collections":
            repeat(Thread::new, () -> {
                System.gc();
                java.util.concurrent.locks.LockSupport.parkNanos(2000000);
            });
            loadClasses();
            workOn(Thread::new);
            break;
        case "virtual-threads":
            ThreadFactory virtual = virtualThreads();
            for (int i = 0; i < 4; i++) repeat(Thread::new, () -> yieldOnNewThread(virtual));
            workOn(Thread::new, virtual);
            break;
        case "until-told":
        case "exit":
            for (int i = 0; i < THREADS; i++) {
                Packer packer = new Packer();
                packer.pack(100);
                repeat(Thread::new, () -> packer.pack(100));
            }
            System.out.println("ready");
            if (arguments[0].equals("exit")) System.exit(3);
            System.in.read();
            return;
        default:
            throw new IllegalArgumentException(arguments[0]);
        }
        isDone = true;
        System.out.println(packed);
    }
}
