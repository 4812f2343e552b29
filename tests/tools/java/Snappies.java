import java.io.IOException;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import org.xerial.snappy.Snappy;

/** Makes a round trip by each of snappy-java's kinds of native method, an empty one and a failed one. */
public class Snappies {
    static long addressOf(ByteBuffer buffer) throws ReflectiveOperationException {
        var field = sun.misc.Unsafe.class.getDeclaredField("theUnsafe");
        field.setAccessible(true);
        var unsafe = (sun.misc.Unsafe) field.get(null);
        return unsafe.getLong(buffer, unsafe.objectFieldOffset(Buffer.class.getDeclaredField("address")));
    }

    public static void main(String[] arguments) throws Exception {
        byte[] text = new byte[1000], packed = new byte[2000];
        ByteBuffer directText = ByteBuffer.allocateDirect(1000), directPacked = ByteBuffer.allocateDirect(2000);
        Snappy.uncompress(packed, 0, Snappy.compress(text, 0, 0, packed, 0), text, 0);
        int size = Snappy.compress(text, 0, 1000, packed, 0);
        Snappy.uncompress(packed, 0, size, text, 0);
        Snappy.compress(directText, directPacked);
        Snappy.uncompress(directPacked, directText);
        Snappy.rawCompress(addressOf(directText), 1000, addressOf(directPacked));
        Snappy.rawUncompress(addressOf(directPacked), size, addressOf(directText));
        try {
            Snappy.uncompress(packed, 0, size - 1, text, 0);
        } catch (IOException cutShort) {
            System.out.println(size);
        }
    }
}
