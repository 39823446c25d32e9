package tabular

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"
)

const (
	secondsPerDay = 24 * 60 * 60
	// julianEpoch is the Julian day of 1970-01-01.
	julianEpoch = 2440588
	// maxScale is the most digits after the point that PostgreSQL keeps.
	maxScale = 16383
)

// speller appends the canonical text of a Parquet value that is not null.
type speller func([]byte, parquet.Value) []byte

// spellerOf also reports whether the column is anything but text.
func spellerOf(t parquet.Type) (spell speller, typed bool) {
	var logical format.LogicalTypeValue
	if annotation := t.LogicalType(); annotation != nil {
		logical = annotation.Value
	}
	switch logical := logical.(type) {
	case *format.StringType, *format.EnumType, *format.JsonType:
		return func(b []byte, v parquet.Value) []byte { return append(b, v.ByteArray()...) }, false
	case *format.DecimalType:
		return func(b []byte, v parquet.Value) []byte { return appendDecimal(b, unscaled(v), int(logical.Scale)) }, true
	case *format.DateType:
		return func(b []byte, v parquet.Value) []byte {
			return time.Unix(int64(v.Int32())*secondsPerDay, 0).UTC().AppendFormat(b, time.DateOnly)
		}, true
	case *format.TimeType:
		return timeSpeller(logical.Unit, "15:04:05.999999999", ""), true
	case *format.TimestampType:
		if logical.IsAdjustedToUTC {
			return timeSpeller(logical.Unit, secondLayout, "+00"), true
		}
		return timeSpeller(logical.Unit, secondLayout, ""), true
	case *format.UUIDType:
		return func(b []byte, v parquet.Value) []byte {
			id := v.ByteArray()
			return fmt.Appendf(b, "%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:])
		}, true
	case *format.Float16Type:
		return appendHalf, true
	case *format.IntType:
		if !logical.IsSigned {
			return appendUnsigned, true
		}
	}
	if converted := t.ConvertedType(); converted != nil && *converted == deprecated.Interval {
		return appendInterval, true
	}
	return appendPhysical, true
}

// appendInterval spells months, days and milliseconds as a duration of ISO 8601.
func appendInterval(b []byte, v parquet.Value) []byte {
	part := func(i int) uint32 { return binary.LittleEndian.Uint32(v.ByteArray()[4*i:]) }
	return fmt.Appendf(b, "P%dM%dDT%d.%03dS", part(0), part(1), part(2)/1000, part(2)%1000)
}

func appendPhysical(b []byte, v parquet.Value) []byte {
	switch v.Kind() {
	case parquet.Boolean:
		return strconv.AppendBool(b, v.Boolean())
	case parquet.Int32, parquet.Int64:
		return strconv.AppendInt(b, integer(v), 10)
	case parquet.Float:
		return appendFloat(b, float64(v.Float()), 32)
	case parquet.Double:
		return appendFloat(b, v.Double(), 64)
	case parquet.Int96: // The timestamp of Spark and Hive: nanoseconds, then a Julian day.
		parts := v.Int96()
		nanos := int64(parts[1])<<32 | int64(parts[0])
		return time.Unix((int64(parts[2])-julianEpoch)*secondsPerDay, nanos).UTC().AppendFormat(b, secondLayout)
	default:
		return hex.AppendEncode(append(b, `\x`...), v.ByteArray())
	}
}

func integer(v parquet.Value) int64 {
	if v.Kind() == parquet.Int32 {
		return int64(v.Int32())
	}
	return v.Int64()
}

func appendUnsigned(b []byte, v parquet.Value) []byte {
	if v.Kind() == parquet.Int32 {
		return strconv.AppendUint(b, uint64(v.Uint32()), 10)
	}
	return strconv.AppendUint(b, v.Uint64(), 10)
}

// appendFloat avoids an exponent where it can, as data frames keep whole numbers in floats.
func appendFloat(b []byte, f float64, bits int) []byte {
	switch size := math.Abs(f); {
	case math.IsInf(f, 1):
		return append(b, "Infinity"...)
	case math.IsInf(f, -1):
		return append(b, "-Infinity"...)
	case size != 0 && (size < 1e-9 || size >= 1e21):
		return strconv.AppendFloat(b, f, 'g', -1, bits)
	}
	return strconv.AppendFloat(b, f, 'f', -1, bits)
}

// appendHalf reads an IEEE 754 number of 16 bits.
func appendHalf(b []byte, v parquet.Value) []byte {
	bits := binary.LittleEndian.Uint16(v.ByteArray())
	exponent, fraction := int(bits>>10&0x1f), float64(bits&0x3ff)
	f := math.Ldexp(1024+fraction, exponent-25)
	switch {
	case exponent == 0:
		f = math.Ldexp(fraction, -24)
	case exponent == 0x1f && fraction == 0:
		f = math.Inf(1)
	case exponent == 0x1f:
		f = math.NaN()
	}
	if bits>>15 == 1 {
		f = -f
	}
	return appendFloat(b, f, 64)
}

func timeSpeller(unit format.TimeUnit, layout, zone string) speller {
	perSecond := int64(1e9)
	switch unit.Value.(type) {
	case *format.MilliSeconds:
		perSecond = 1e3
	case *format.MicroSeconds:
		perSecond = 1e6
	}
	return func(b []byte, v parquet.Value) []byte {
		n := integer(v)
		return append(time.Unix(n/perSecond, n%perSecond*(1e9/perSecond)).UTC().AppendFormat(b, layout), zone...)
	}
}

// unscaled returns the digits of a decimal, which bytes hold in two's complement, high byte first.
func unscaled(v parquet.Value) string {
	if v.Kind() == parquet.Int32 || v.Kind() == parquet.Int64 {
		return strconv.FormatInt(integer(v), 10)
	}
	data := v.ByteArray()
	n := new(big.Int).SetBytes(data)
	if len(data) > 0 && data[0] >= 0x80 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(data))))
	}
	if n.IsInt64() {
		return strconv.FormatInt(n.Int64(), 10)
	}
	return n.String()
}

func appendDecimal(b []byte, digits string, scale int) []byte {
	if scale < 0 || scale > maxScale {
		return fmt.Appendf(b, "%se%d", digits, -scale)
	}
	digits, negative := strings.CutPrefix(digits, "-")
	if negative {
		b = append(b, '-')
	}
	digits = strings.Repeat("0", max(scale+1-len(digits), 0)) + digits
	b = append(b, digits[:len(digits)-scale]...)
	if fraction := strings.TrimRight(digits[len(digits)-scale:], "0"); fraction != "" {
		b = appendAll(b, ".", fraction)
	}
	return b
}
