package main

import (
	"io"

	"github.com/golang/snappy"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4"
)

// None may use other threads, whose time the service would not know.
func init() {
	var fastGzipReader gzip.Reader
	codecs["klauspost-gzip"] = codec{gzip.NewWriter(nil), func(from io.Reader) io.Reader { fastGzipReader.Reset(from); return &fastGzipReader }}
	zstdWriter, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1))
	zstdReader, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1))
	codecs["zstd"] = codec{zstdWriter, func(from io.Reader) io.Reader { zstdReader.Reset(from); return zstdReader }}
	s2Reader := s2.NewReader(nil)
	codecs["s2"] = codec{s2.NewWriter(nil, s2.WriterConcurrency(1)), func(from io.Reader) io.Reader { s2Reader.Reset(from); return s2Reader }}
	snappyReader := snappy.NewReader(nil)
	codecs["snappy"] = codec{snappy.NewBufferedWriter(nil), func(from io.Reader) io.Reader { snappyReader.Reset(from); return snappyReader }}
	lz4Reader := lz4.NewReader(nil)
	codecs["lz4"] = codec{lz4.NewWriter(nil), func(from io.Reader) io.Reader { lz4Reader.Reset(from); return lz4Reader }}
}
