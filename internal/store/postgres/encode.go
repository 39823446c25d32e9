package postgres

import (
	"encoding/binary"
	"encoding/hex"
	"math"
	"strconv"
	"strings"
	"time"

	"eim/internal/value"
)

// copyFormat is one of the ways in which COPY takes rows.
type copyFormat struct {
	name, header, trailer string
	// appendRow returns nil for a row that the format cannot hold.
	appendRow func(buf []byte, fields []*field, row value.Row) []byte
}

var (
	// binaryCopy spares the server all parsing, but knows only common types and spellings.
	binaryCopy = copyFormat{"binary", "PGCOPY\n\xff\r\n\x00" + "\x00\x00\x00\x00" + "\x00\x00\x00\x00", "\xff\xff", appendBinaryRow}
	textCopy   = copyFormat{"text", "", "", appendTextRow}

	copyEscapes = strings.NewReplacer(`\`, `\\`, "\t", `\t`, "\n", `\n`, "\r", `\r`)
	be          = binary.BigEndian
)

func appendTextRow(buf []byte, fields []*field, row value.Row) []byte {
	for _, f := range fields {
		if v := f.of(row); v == value.Null {
			buf = append(buf, `\N`...)
		} else {
			buf = append(buf, copyEscapes.Replace(v.String())...)
		}
		buf = append(buf, '\t')
	}
	buf[len(buf)-1] = '\n'
	return buf
}

func appendBinaryRow(buf []byte, fields []*field, row value.Row) []byte {
	buf = be.AppendUint16(buf, uint16(len(fields)))
	for _, f := range fields {
		v := f.of(row)
		buf = appendLength(buf, -1)
		if v == value.Null {
			continue
		}
		start := len(buf)
		if buf = f.encode(buf, v); buf == nil {
			return nil
		}
		be.PutUint32(buf[start-4:], uint32(len(buf)-start))
	}
	return buf
}

// encoder appends the binary form of a value. It returns nil for a spelling that it does not
// know, which the server then gets as text to accept or refuse.
type encoder func(buf []byte, v value.Value) []byte

// encoderFor returns nil for a type that has to go as text.
func encoderFor(c *column) encoder {
	switch t := c.valueType(); t.Kind {
	case value.KindText, value.KindJSON:
		if c.Base == "jsonb" {
			return func(buf []byte, v value.Value) []byte { return appendText(append(buf, 1), v) } // after its version
		}
		return appendText
	case value.KindInteger:
		return integerEncoder(t.Size)
	case value.KindFloat:
		return floatEncoder(t.Size)
	case value.KindDecimal:
		return appendDecimal
	case value.KindBoolean:
		return appendBoolean
	case value.KindDate:
		return appendDate
	case value.KindTimestamp:
		return timestampEncoder("")
	case value.KindTimestampTZ:
		return timestampEncoder("+00")
	case value.KindUUID:
		return appendUUID
	case value.KindBinary:
		return appendBinary
	default:
		return nil
	}
}

func integerEncoder(bits int) encoder {
	if bits == 0 {
		bits = 64
	}
	return func(buf []byte, v value.Value) []byte {
		n, err := strconv.ParseInt(string(v), 10, bits)
		if err != nil {
			return nil
		}
		return be.AppendUint64(buf, uint64(n)<<(64-bits))[:len(buf)+bits/8]
	}
}

func floatEncoder(bits int) encoder {
	return func(buf []byte, v value.Value) []byte {
		f, err := strconv.ParseFloat(string(v), bits)
		switch {
		case err != nil || f == 0 && v != "0": // The server refuses a number that underflows.
			return nil
		case bits == 32:
			return be.AppendUint32(buf, math.Float32bits(float32(f)))
		default:
			return be.AppendUint64(buf, math.Float64bits(f))
		}
	}
}

// appendDecimal writes a numeric: digits in base 10,000, grouped outwards from the point.
func appendDecimal(buf []byte, v value.Value) []byte {
	const negative, longest = 0x4000, 1000
	text, minus := strings.CutPrefix(string(v), "-")
	whole, fraction, _ := strings.Cut(text, ".")
	if whole == "" || len(text) > longest {
		return nil
	}
	before, after, sign := (len(whole)+3)/4, (len(fraction)+3)/4, 0
	if minus {
		sign = negative
	}
	for _, n := range [...]int{before + after, before - 1, sign, len(fraction)} {
		buf = be.AppendUint16(buf, uint16(n))
	}
	group, filled := uint16(0), 4*before-len(whole)
	for _, part := range [...]string{whole, fraction, "000"[:4*after-len(fraction)]} {
		for i := range len(part) {
			digit := part[i] - '0'
			if digit > 9 {
				return nil
			}
			group = group*10 + uint16(digit)
			if filled++; filled == 4 {
				buf, group, filled = be.AppendUint16(buf, group), 0, 0
			}
		}
	}
	return buf
}

func appendBoolean(buf []byte, v value.Value) []byte {
	switch v {
	case "true":
		return append(buf, 1)
	case "false":
		return append(buf, 0)
	default:
		return nil
	}
}

// epoch is the Unix time from which the server counts: the start of 2000.
const epoch = 946_684_800

func appendDate(buf []byte, v value.Value) []byte {
	day, err := time.Parse(time.DateOnly, string(v))
	if err != nil || day.Year() == 0 {
		return nil
	}
	return be.AppendUint32(buf, uint32((day.Unix()-epoch)/(24*60*60)))
}

// timestampEncoder remembers its last value, as the rows of one write often share a time.
func timestampEncoder(zone string) encoder {
	var last value.Value
	var micros int64
	return func(buf []byte, v value.Value) []byte {
		if v != last {
			at, err := time.Parse(time.DateTime, strings.TrimSuffix(string(v), zone))
			if err != nil || at.Year() == 0 || at.Nanosecond()%1000 != 0 {
				return nil
			}
			last, micros = v, at.UnixMicro()-epoch*1_000_000
		}
		return be.AppendUint64(buf, uint64(micros))
	}
}

func appendUUID(buf []byte, v value.Value) []byte {
	start := len(buf)
	for part := range strings.SplitSeq(string(v), "-") {
		if buf = appendHex(buf, part); buf == nil {
			return nil
		}
	}
	if len(buf)-start != 16 {
		return nil
	}
	return buf
}

func appendBinary(buf []byte, v value.Value) []byte {
	digits, ok := strings.CutPrefix(string(v), `\x`)
	if !ok {
		return nil
	}
	return appendHex(buf, digits)
}

func appendHex(buf []byte, digits string) []byte {
	buf, err := hex.AppendDecode(buf, []byte(digits))
	if err != nil {
		return nil
	}
	return buf
}
