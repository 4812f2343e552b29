import com.github.luben.zstd.Zstd;
import java.util.Arrays;
import net.jpountz.lz4.LZ4Factory;
import org.xerial.snappy.Snappy;
import shop.Packer;

/** Makes a round trip through each of the JNI libraries. */
public class Libraries {
    static byte[] zstd(byte[] text) {
        return Zstd.decompress(Zstd.compress(text), text.length);
    }

    static byte[] snappy(byte[] text) throws Exception {
        return Snappy.uncompress(Snappy.compress(text));
    }

    static byte[] lz4(byte[] text) {
        LZ4Factory factory = LZ4Factory.nativeInstance();
        return factory.safeDecompressor().decompress(factory.fastCompressor().compress(text), text.length);
    }

    public static void main(String[] arguments) throws Exception {
        LZ4Factory.nativeInstance(); // which tests itself
        byte[] text = Packer.TEXT;
        for (int i = 0; i < 20; i++)
            if (!Arrays.equals(lz4(snappy(zstd(text))), text)) throw new AssertionError();
    }
}
