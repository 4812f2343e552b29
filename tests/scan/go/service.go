// As tests/programs/mixed.c, in Go: service CODEC REST_US. The other files add codecs.
package main

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"math/rand"
	"os"
	"runtime"
	"strconv"
	"sync/atomic"
	"syscall"
	"time"
	"unsafe"
)

type writer interface {
	io.WriteCloser
	Reset(io.Writer)
}

type codec struct {
	writer writer
	reader func(io.Reader) io.Reader
}

var gzipReader gzip.Reader
var codecs = map[string]codec{
	"gzip": {gzip.NewWriter(nil), func(from io.Reader) io.Reader { gzipReader.Reset(from); return &gzipReader }},
}

const processClock, threadClock = 2, 3

func now(clock uintptr) int64 {
	var now syscall.Timespec
	syscall.RawSyscall(syscall.SYS_CLOCK_GETTIME, clock, uintptr(unsafe.Pointer(&now)), 0)
	return now.Nano()
}

// A sink does slow work under the codec, which is not the codec's.
type sink struct {
	bytes.Buffer
	owed    int
	spentNs int64
}

var state uint64

func (sink *sink) Write(data []byte) (int, error) {
	if sink.owed > 0 {
		start := now(threadClock)
		for ; sink.owed > 0; sink.owed-- {
			state = state*6364136223846793005 + 1
		}
		sink.spentNs += now(threadClock) - start
	}
	return sink.Buffer.Write(data)
}

// This one is inlined.
func feed(to writer, text []byte) {
	to.Write(text)
}

//go:noinline
func pack(to writer, packed *sink, text []byte) {
	to.Reset(packed)
	feed(to, text)
	to.Close()
}

//go:noinline
func unpack(codec codec, from io.Reader, into []byte) {
	if _, err := io.ReadFull(codec.reader(from), into); err != nil {
		panic(err)
	}
}

func main() {
	codec := codecs[os.Args[1]]
	rest, _ := strconv.Atoi(os.Args[2])
	var text []byte
	for len(text) < 256<<10 {
		text = append(text, fmt.Sprintf("GET /item/%d %dms\n", rand.Intn(9999), rand.Intn(99))...)
	}
	var spentNs [2]int64
	go func() {
		runtime.LockOSThread()
		packed, unpacked := &sink{}, make([]byte, len(text))
		for {
			packed.Reset()
			packed.owed, packed.spentNs = 2000000, 0
			start := now(threadClock)
			pack(codec.writer, packed, text)
			middle := now(threadClock)
			unpack(codec, &packed.Buffer, unpacked)
			atomic.AddInt64(&spentNs[0], middle-start-packed.spentNs)
			atomic.AddInt64(&spentNs[1], now(threadClock)-middle)
			time.Sleep(time.Duration(rest) * time.Microsecond)
		}
	}()
	for lines, more := bufio.NewScanner(os.Stdin), true; more; more = lines.Scan() {
		fmt.Println(atomic.LoadInt64(&spentNs[0]), atomic.LoadInt64(&spentNs[1]), now(processClock))
	}
}
