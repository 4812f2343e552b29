#include "catalog/advice.h"

#include <string.h>

#include "base/compiler.h"

enum { ANY = -1 };
#define PYTHON "python"
#define JAVA "java"
#define JAVASCRIPT "javascript"
#define NGINX "nginx"
#define ROCKSDB "rocksdb"
#define ROCKSDB_UNCOMPRESSED                                                                       \
    "Keep these values in a column family with compression=kNoCompression (db_bench: "             \
    "--compression_type=none)."

/* Programs whose users change a setting, and not the code, by how their functions' names start. */
static const struct {
    const char *prefix, *dialect;
} servers[] = { { "ngx_", NGINX }, { "rocksdb::", ROCKSDB } };

/* The first row that fits is taken. One without a dialect fits all. */
static const struct row {
    enum ct_finding_kind kind;
    int codec, direction;
    const char *dialect, *text;
} rows[] = {
    { CT_ALREADY_COMPRESSED, CT_ZLIB, COMPTRACE_COMPRESS, NGINX,
      "Keep only types of text in gzip_types, or set `gzip off` in the location of these files." },
    { CT_ALREADY_COMPRESSED, CT_BROTLI, COMPTRACE_COMPRESS, NGINX,
      "Keep only types of text in brotli_types, or set `brotli off` in the location of these "
      "files." },
    { CT_INCOMPRESSIBLE, CT_ZLIB, COMPTRACE_COMPRESS, NGINX,
      "Take the type of these responses out of gzip_types, or set `gzip off` in their location." },
    { CT_INCOMPRESSIBLE, CT_BROTLI, COMPTRACE_COMPRESS, NGINX,
      "Take the type of these responses out of brotli_types, or set `brotli off` in their "
      "location." },
    { CT_REPEATED_INPUT, CT_ZLIB, COMPTRACE_COMPRESS, NGINX,
      "Compress static files once with `gzip -k`, and set `gzip_static on`. Of a proxied "
      "response, cache the compressed form." },
    { CT_REPEATED_INPUT, CT_BROTLI, COMPTRACE_COMPRESS, NGINX,
      "Compress static files once with `brotli -k`, and set `brotli_static on`. Of a proxied "
      "response, cache the compressed form." },
    { CT_TINY_INPUTS, CT_ZLIB, COMPTRACE_COMPRESS, NGINX, "Set `gzip_min_length 1000`." },
    { CT_TINY_INPUTS, CT_BROTLI, COMPTRACE_COMPRESS, NGINX, "Set `brotli_min_length 1000`." },
    { CT_CONTEXT_CHURN, CT_ZLIB, COMPTRACE_COMPRESS, NGINX,
      "nginx makes a context for each response, so leave small ones alone with gzip_min_length." },
    { CT_COSTLY_LEVEL, CT_ZLIB, ANY, NGINX,
      "Set gzip_comp_level to 6 or lower, which is usually several times faster for slightly more "
      "bytes." },
    { CT_COSTLY_LEVEL, CT_BROTLI, ANY, NGINX,
      "Set brotli_comp_level to 4 to 6, and use 11 only for files that brotli_static serves." },

    { CT_REPEATED_INPUT, ANY, COMPTRACE_DECOMPRESS, ROCKSDB,
      "Blocks are read again after they have left the block cache. Make block_cache larger "
      "(db_bench: --cache_size)." },
    { CT_ALREADY_COMPRESSED, ANY, COMPTRACE_COMPRESS, ROCKSDB, ROCKSDB_UNCOMPRESSED },
    { CT_INCOMPRESSIBLE, ANY, COMPTRACE_COMPRESS, ROCKSDB, ROCKSDB_UNCOMPRESSED },
    { CT_NO_GAIN, ANY, COMPTRACE_COMPRESS, ROCKSDB, ROCKSDB_UNCOMPRESSED },
    { CT_CONTEXT_CHURN, CT_ZLIB, ANY, ROCKSDB,
      "RocksDB makes a zlib context for each block. Raise block_size, or use zstd or LZ4." },
    { CT_COSTLY_LEVEL, ANY, ANY, ROCKSDB,
      "Lower compression_opts.level (db_bench: --compression_level), and keep a high level only "
      "in bottommost_compression_opts." },

    { CT_ALREADY_COMPRESSED, ANY, ANY, PYTHON,
      "Store or send such data as it is: check its type first, and give a zip entry "
      "compress_type=ZIP_STORED." },
    { CT_ALREADY_COMPRESSED, ANY, ANY, JAVA,
      "Store or send such data as it is: check its type first, and give a zip entry "
      "setMethod(ZipEntry.STORED)." },
    { CT_ALREADY_COMPRESSED, ANY, ANY, NULL,
      "Store or send such data as it is: check its type or its first bytes before compressing." },
    { CT_INCOMPRESSIBLE, ANY, ANY, NULL,
      "Skip this data if it is encrypted or compressed, or try a few KB first and stop if they do "
      "not shrink." },
    { CT_NO_GAIN, ANY, ANY, NULL,
      "Store this data as it is. If it is base64, hex or numbers, compress it before it is "
      "encoded, "
      "or try a codec with an entropy stage, such as zstd at level 1." },
    { CT_FAILED_CALLS, ANY, ANY, NULL,
      "Make the output buffer large enough for the first try, and check the input that the codec "
      "refuses." },
    { CT_TINY_INPUTS, ANY, ANY, NULL,
      "Batch these inputs into larger frames, use a trained dictionary, or leave them "
      "uncompressed." },

    { CT_REPEATED_INPUT, ANY, COMPTRACE_DECOMPRESS, PYTHON,
      "Read it once and in order: a seek back in gzip, bz2, lzma or tarfile starts again from the "
      "beginning. Or keep the result, as with functools.lru_cache." },
    { CT_REPEATED_INPUT, ANY, COMPTRACE_DECOMPRESS, JAVA,
      "Read it once and in order, since skip() on a new stream decompresses all that it passes. Or "
      "keep the result." },
    { CT_REPEATED_INPUT, ANY, COMPTRACE_DECOMPRESS, NULL,
      "Read it once and in order, since a seek back starts again from the beginning. Or keep the "
      "result in a cache." },
    { CT_REPEATED_INPUT, ANY, ANY, PYTHON,
      "Compress it once, and keep the result, as with functools.lru_cache." },
    { CT_REPEATED_INPUT, ANY, ANY, NULL, "Compress it once, and keep the result." },

    { CT_FREQUENT_FLUSHES, ANY, ANY, PYTHON,
      "Call flush() once for a batch or on a timer, not after each write. A logging handler and a "
      "line-buffered text file flush for each line." },
    { CT_FREQUENT_FLUSHES, ANY, ANY, JAVA,
      "Call flush() once for a batch or on a timer. Turn off autoFlush in a PrintWriter, or "
      "syncFlush in the stream under it." },
    { CT_FREQUENT_FLUSHES, ANY, ANY, JAVASCRIPT,
      "Call flush() once for a batch or on a timer, and leave the stream's `flush` option unset." },
    { CT_FREQUENT_FLUSHES, CT_ZLIB, ANY, NULL,
      "Pass Z_NO_FLUSH, and flush once for a batch or on a timer." },
    { CT_FREQUENT_FLUSHES, CT_ZSTD, ANY, NULL,
      "Pass ZSTD_e_continue, and flush once for a batch or on a timer." },
    { CT_FREQUENT_FLUSHES, CT_LZ4, ANY, NULL,
      "Leave autoFlush off, and call LZ4F_flush once for a batch or on a timer." },
    { CT_FREQUENT_FLUSHES, ANY, ANY, NULL,
      "Flush once for a batch or on a timer, not after each write." },

    { CT_TINY_CALLS, ANY, ANY, PYTHON,
      "Put an io.BufferedWriter or io.BufferedReader around the stream, or join the pieces "
      "first." },
    { CT_TINY_CALLS, ANY, COMPTRACE_COMPRESS, JAVA,
      "Put a BufferedOutputStream around the compressing stream: write(int) is a native call." },
    { CT_TINY_CALLS, ANY, ANY, JAVA,
      "Put a BufferedInputStream around the decompressing stream: read() is a native call." },
    { CT_TINY_CALLS, ANY, ANY, NULL,
      "Pass several KiB in each call, through a buffer of your own." },

    { CT_REPEATED_DICTIONARY, CT_ZSTD, ANY, PYTHON,
      "Make the dictionary's object once. With zstandard, keep the compressor or call "
      "precompute_compress(); with compression.zstd, pass its as_digested_dict." },
    { CT_REPEATED_DICTIONARY, CT_ZSTD, ANY, JAVA,
      "Make one ZstdDictCompress or ZstdDictDecompress, and pass that instead of the dictionary's "
      "bytes." },
    { CT_REPEATED_DICTIONARY, CT_ZSTD, COMPTRACE_COMPRESS, NULL,
      "Prepare the dictionary once with ZSTD_createCDict, and pass that to ZSTD_CCtx_refCDict or "
      "ZSTD_compress_usingCDict." },
    { CT_REPEATED_DICTIONARY, CT_ZSTD, ANY, NULL,
      "Prepare the dictionary once with ZSTD_createDDict, and pass that to ZSTD_DCtx_refDDict or "
      "ZSTD_decompress_usingDDict." },
    { CT_REPEATED_DICTIONARY, CT_ZLIB, ANY, PYTHON,
      "Give the dictionary to one zlib.compressobj, and call its copy() for each message." },
    { CT_REPEATED_DICTIONARY, CT_ZLIB, ANY, JAVA,
      "A Deflater cannot keep a dictionary, so use a shorter one or larger messages." },
    { CT_REPEATED_DICTIONARY, CT_ZLIB, ANY, NULL,
      "Give the dictionary to one stream, and make each message's stream with deflateCopy." },
    { CT_REPEATED_DICTIONARY, CT_ZLIB_NG, ANY, NULL,
      "Give the dictionary to one stream, and make each message's stream with zng_deflateCopy." },
    { CT_REPEATED_DICTIONARY, CT_LZ4, ANY, NULL,
      "Load the dictionary into one stream, and copy that or use LZ4_attach_dictionary. For "
      "frames, "
      "call LZ4F_createCDict once." },
    { CT_REPEATED_DICTIONARY, CT_BROTLI, ANY, NULL,
      "Call BrotliEncoderPrepareDictionary once, and attach its result to each encoder." },
    { CT_REPEATED_DICTIONARY, CT_IGZIP, ANY, NULL,
      "Prepare the dictionary once with isal_deflate_process_dict, and pass that to "
      "isal_deflate_reset_dict." },

    { CT_CONTEXT_CHURN, CT_ZSTD, ANY, PYTHON,
      "Keep one ZstdCompressor or ZstdDecompressor for each thread. The module's own functions "
      "make "
      "a new one for each call." },
    { CT_CONTEXT_CHURN, CT_ZSTD, ANY, JAVA,
      "Keep one ZstdCompressCtx or ZstdDecompressCtx for each thread. Zstd.compress and each "
      "stream "
      "make a new one." },
    { CT_CONTEXT_CHURN, CT_ZLIB, ANY, PYTHON,
      "zlib's objects cannot be reset, so compress larger batches, or give zlib.compressobj a "
      "smaller wbits and memLevel." },
    { CT_CONTEXT_CHURN, CT_ZLIB, ANY, JAVA,
      "Keep one Deflater for each thread, and call reset() between inputs. Each GZIPOutputStream "
      "makes a new one." },
    { CT_CONTEXT_CHURN, CT_ZLIB, ANY, JAVASCRIPT,
      "Each call of gzipSync or deflateSync makes a stream, so compress larger batches, or pass a "
      "smaller windowBits and memLevel." },
    { CT_CONTEXT_CHURN, CT_XZ, ANY, PYTHON,
      "An LZMACompressor cannot be reset, so compress larger batches, or pass a lower preset or "
      "dict_size." },

    { CT_COSTLY_LEVEL, CT_ZLIB, ANY, PYTHON,
      "Pass compresslevel=6 or lower. gzip and tarfile use 9 unless they are told, which is "
      "several "
      "times slower for slightly fewer bytes." },
    { CT_COSTLY_LEVEL, CT_ZLIB, ANY, JAVA,
      "Give the Deflater level 6 or lower instead of BEST_COMPRESSION, which is several times "
      "slower "
      "for slightly fewer bytes." },
    { CT_COSTLY_LEVEL, CT_BROTLI, ANY, PYTHON,
      "Pass quality=4 to 6 for data that is compressed on the fly. The default is 11." },
    { CT_COSTLY_LEVEL, CT_BROTLI, ANY, JAVASCRIPT,
      "Set BROTLI_PARAM_QUALITY in `params` to 4 to 6 for data that is compressed on the fly. The "
      "default is 11." },
};

const char *ct_dialect_of(const struct comptrace_frame *frame)
{
    for (size_t i = 0; i < CT_COUNT(servers) && frame->function && !frame->language; i++)
        if (ct_starts_with(frame->function, servers[i].prefix))
            return servers[i].dialect;
    return frame->language;
}

const char *ct_advice_for(enum ct_finding_kind kind, const struct ct_codec_info *codec,
                          enum comptrace_direction direction, const char *dialect)
{
    for (const struct row *row = rows; row < rows + CT_COUNT(rows); row++)
        if (row->kind == kind &&
            (row->codec == ANY || (codec && row->codec == (int)codec->number)) &&
            (row->direction == ANY || row->direction == (int)direction) &&
            (!row->dialect || (dialect && strcmp(row->dialect, dialect) == 0)))
            return row->text;
    return !codec                     ? NULL
           : kind == CT_CONTEXT_CHURN ? codec->reuse_advice
           : kind == CT_COSTLY_LEVEL  ? codec->lower_level_advice
                                      : NULL;
}
