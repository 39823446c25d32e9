// Package pack compresses what the undo journal, checkpoints and the transaction log store.
package pack

import (
	"encoding/hex"
	"fmt"
	"strings"
	"sync"
	"unsafe"

	"github.com/klauspost/compress/zstd"

	"eim/internal/value"
)

const binaryPrefix = `\x`

// The constructors fail only on options that are wrong.
var (
	compressor = sync.OnceValue(func() *zstd.Encoder {
		// The hexadecimal of a binary value repeats nothing, and only entropy coding halves it again.
		encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(2), zstd.WithWindowSize(1<<18),
			zstd.WithAllLitEntropyCompression(true))
		return encoder
	})
	decompressor = sync.OnceValue(func() *zstd.Decoder {
		decoder, _ := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(4<<30))
		return decoder
	})
)

// Pack compresses data, with a checksum, into a binary value.
func Pack(data []byte) value.Value {
	return value.Value(text(hex.AppendEncode([]byte(binaryPrefix), Compress(data))))
}

// Compress makes a Zstandard frame.
func Compress(data []byte) []byte { return compressor().EncodeAll(data, nil) }

// Unpack reverses Pack.
func Unpack(v value.Value) (string, error) {
	frame, err := Frame(v)
	if err != nil {
		return "", err
	}
	return Expand(frame)
}

// Frame returns the Zstandard frame that a packed value holds.
func Frame(v value.Value) ([]byte, error) {
	frame, err := hex.DecodeString(strings.TrimPrefix(string(v), binaryPrefix))
	return frame, damaged(err)
}

// Expand decompresses a frame.
func Expand(frame []byte) (string, error) {
	data, err := decompressor().DecodeAll(frame, nil)
	return text(data), damaged(err)
}

// text spares a copy of bytes that nothing else refers to.
func text(data []byte) string { return unsafe.String(unsafe.SliceData(data), len(data)) }

func damaged(err error) error {
	if err != nil {
		return fmt.Errorf("%w: %w", value.ErrDamaged, err)
	}
	return nil
}
