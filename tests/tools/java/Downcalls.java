import java.lang.foreign.*;

/** Calls zlib with no native code between: 100 bytes by an ordinary downcall, and 200 by a critical one. */
public class Downcalls {
    static void pack(long size, Linker.Option... options) throws Throwable {
        Arena arena = Arena.global();
        var compress = Linker.nativeLinker().downcallHandle(SymbolLookup.libraryLookup("libz.so.1", arena).find("compress").get(),
            FunctionDescriptor.of(ValueLayout.JAVA_INT, ValueLayout.ADDRESS, ValueLayout.ADDRESS, ValueLayout.ADDRESS, ValueLayout.JAVA_LONG),
            options);
        MemorySegment text = arena.allocate(size), packed = arena.allocate(1000), room = arena.allocate(ValueLayout.JAVA_LONG);
        for (int i = 0; i < 300; i++) {
            room.set(ValueLayout.JAVA_LONG, 0, 1000);
            if ((int) compress.invokeExact(packed, room, text, size) != 0) throw new AssertionError();
            if (i % 50 == 0) System.gc();
        }
    }

    public static void main(String[] arguments) throws Throwable {
        pack(200, Linker.Option.critical(false));
        pack(100);
    }
}
