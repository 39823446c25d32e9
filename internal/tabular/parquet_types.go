package tabular

import (
	"encoding/hex"
	"math/big"
	"strconv"
	"strings"
	"time"
	"unsafe"

	"github.com/parquet-go/parquet-go"

	"eim/internal/value"
)

// The most digits of a decimal in 4, 8 and 16 bytes. Few programs read more.
const smallDecimal, mediumDecimal, largeDecimal = 9, 18, 38

// parquetType is how a column is written.
type parquetType struct {
	node parquet.Node
	// convert reports whether the type holds the canonical text exactly.
	convert func(string) (parquet.Value, bool)
}

var parquetText = parquetType{parquet.String(), func(text string) (parquet.Value, bool) {
	// The library only reads the bytes, to copy them into its page.
	return parquet.ByteArrayValue(unsafe.Slice(unsafe.StringData(text), len(text))), true
}}

func parquetTypeOf(t value.Type) parquetType {
	switch t.Kind {
	case value.KindInteger:
		return parquetType{parquet.Int(64), toInteger}
	case value.KindFloat:
		return parquetType{parquet.Leaf(parquet.DoubleType), toDouble}
	case value.KindBoolean:
		return parquetType{parquet.Leaf(parquet.BooleanType), toBoolean}
	case value.KindDate:
		return parquetType{parquet.Date(), toDate}
	case value.KindTimestamp:
		return timestampType("")
	case value.KindTimestampTZ:
		return timestampType("+00")
	case value.KindBinary:
		return parquetType{parquet.Leaf(parquet.ByteArrayType), toBinary}
	case value.KindDecimal:
		return decimalType(t.Size, t.Scale)
	default:
		return parquetText
	}
}

func toInteger(text string) (parquet.Value, bool) {
	n, err := strconv.ParseInt(text, 10, 64)
	return parquet.Int64Value(n), err == nil
}

func toDouble(text string) (parquet.Value, bool) {
	f, err := strconv.ParseFloat(text, 64)
	return parquet.DoubleValue(f), err == nil
}

func toBoolean(text string) (parquet.Value, bool) {
	return parquet.BooleanValue(text == "true"), text == "true" || text == "false"
}

func toDate(text string) (parquet.Value, bool) {
	day, err := time.Parse(time.DateOnly, text)
	return parquet.Int32Value(int32(day.Unix() / secondsPerDay)), err == nil
}

func toBinary(text string) (parquet.Value, bool) {
	digits, marked := strings.CutPrefix(text, `\x`)
	data, err := hex.DecodeString(digits)
	return parquet.ByteArrayValue(data), marked && err == nil
}

func timestampType(zone string) parquetType {
	return parquetType{parquet.TimestampAdjusted(parquet.Microsecond, zone != ""), func(text string) (parquet.Value, bool) {
		moment, err := time.Parse(time.DateTime, strings.TrimSuffix(text, zone))
		return parquet.Int64Value(moment.UnixMicro()), err == nil && moment.Nanosecond()%1000 == 0
	}}
}

func decimalType(size, scale int) parquetType {
	switch {
	case size == 0, size > largeDecimal, scale < 0, scale > size:
		return parquetText
	case size <= smallDecimal:
		return parquetType{parquet.Decimal(scale, size, parquet.Int32Type), func(text string) (parquet.Value, bool) {
			n, err := strconv.ParseInt(scaleUp(text, size, scale), 10, 32)
			return parquet.Int32Value(int32(n)), err == nil
		}}
	case size <= mediumDecimal:
		return parquetType{parquet.Decimal(scale, size, parquet.Int64Type), func(text string) (parquet.Value, bool) {
			return toInteger(scaleUp(text, size, scale))
		}}
	}
	wrap := new(big.Int).Lsh(big.NewInt(1), 128)
	return parquetType{parquet.Decimal(scale, size, parquet.FixedLenByteArrayType(16)), func(text string) (parquet.Value, bool) {
		var n big.Int
		if _, ok := n.SetString(scaleUp(text, size, scale), 10); !ok {
			return parquet.Value{}, false
		}
		if n.Sign() < 0 {
			n.Add(&n, wrap)
		}
		return parquet.FixedLenByteArrayValue(n.FillBytes(make([]byte, 16))), true
	}}
}

// scaleUp returns a decimal's digits with the point moved right by scale, or "" if it does not fit.
func scaleUp(text string, size, scale int) string {
	whole, fraction, _ := strings.Cut(text, ".")
	if whole == "" || len(fraction) > scale || len(strings.TrimLeft(whole, "-0")) > size-scale {
		return ""
	}
	return whole + fraction + strings.Repeat("0", scale-len(fraction))
}
