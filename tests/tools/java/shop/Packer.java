package shop;

import java.util.Random;
import java.util.zip.Deflater;

/** Compresses with one call of zlib, inside a JNI critical region, and allocates nothing for it. */
public final class Packer {
    public static final byte[] TEXT = new byte[1 << 16];

    static {
        Random random = new Random(1);
        for (int i = 0; i < TEXT.length; i++) TEXT[i] = (byte) ('a' + random.nextInt(4));
    }

    private final Deflater deflater = new Deflater(1);
    private final byte[] packed = new byte[TEXT.length];

    public int pack(int size) {
        deflater.reset();
        deflater.setInput(TEXT, 0, size);
        deflater.finish();
        return deflater.deflate(packed);
    }
}
