package tabular

import (
	"bytes"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"

	"eim/internal/value"
)

func TestParquetIsTypedWhereThatIsExact(t *testing.T) {
	for _, c := range []struct{ kind, text, want string }{
		{"integer", "-9223372036854775808", "INT(64,true)"},
		{"integer", "12x", "STRING"},
		{"decimal(10,3)", "-0.05", "DECIMAL(10,3)"},
		{"decimal(38,7)", "-1234567890123456789012345678901.0000001", "DECIMAL(38,7)"},
		{"decimal(5,2)", "999.99", "DECIMAL(5,2)"},
		{"decimal(5,2)", "1.005", "STRING"},
		{"decimal(5,2)", "1000", "STRING"},
		{"decimal", "1.5", "STRING"},
		{"float", "0.1", "DOUBLE"},
		{"float", "-Infinity", "DOUBLE"},
		{"boolean", "false", "BOOLEAN"},
		{"date", "1969-12-31", "DATE"},
		{"date", "infinity", "STRING"},
		{"timestamp", "0001-01-01 00:00:00.000001", "TIMESTAMP(isAdjustedToUTC=false,unit=MICROS)"},
		{"timestamp", "2024-03-31 17:05:00.000000001", "STRING"},
		{"timestamptz", "2024-03-31 17:05:00+00", "TIMESTAMP(isAdjustedToUTC=true,unit=MICROS)"},
		{"binary", `\x00ff`, "BYTE_ARRAY"},
		{"binary", `\x`, "BYTE_ARRAY"},
	} {
		data := write(t, "a.parquet", columnsOf("a "+c.kind), WriteOptions{}, value.Row{value.Null}, value.Row{value.Value(c.text)})
		file, err := parquet.OpenFile(strings.NewReader(data), int64(len(data)))
		must(t, err)
		expect(t, file.Schema().Fields()[0].Type().String(), c.want)
		expect(t, strings.NewReplacer("<", "", ">", "").Replace(show("a.parquet", data, people)), "a / 1: / 2:"+c.text)
	}
}

func TestParquetOfOtherPrograms(t *testing.T) {
	for _, c := range []struct {
		node parquet.Node
		v    parquet.Value
		want string
	}{
		{parquet.Uint(64), parquet.Int64Value(-1), "<18446744073709551615>"},
		{parquet.Uint(32), parquet.Int32Value(-1), "<4294967295>"},
		{parquet.Leaf(parquet.FloatType), parquet.FloatValue(0.1), "<0.1>"},
		{parquet.Leaf(parquet.DoubleType), parquet.DoubleValue(25e6), "<25000000>"},
		{parquet.Decimal(2, 5, parquet.Int32Type), parquet.Int32Value(-1050), "<-10.5>"},
		{parquet.Time(parquet.Millisecond), parquet.Int32Value(3_600_500), "<01:00:00.5>"},
		{parquet.Timestamp(parquet.Nanosecond), parquet.Int64Value(-1), "<1969-12-31 23:59:59.999999999+00>"},
		{parquet.Leaf(parquet.Int96Type), parquet.Int96Value(deprecated.Int96{1e9, 0, julianEpoch + 1}), "<1970-01-02 00:00:01>"},
		{parquet.UUID(), parquet.FixedLenByteArrayValue([]byte("0123456789abcdef")), "<30313233-3435-3637-3839-616263646566>"},
		{parquet.IntervalNode(), parquet.FixedLenByteArrayValue([]byte{1, 0, 0, 0, 2, 0, 0, 0, 3, 0, 0, 0}), "<P1M2DT0.003S>"},
		{parquet.String(), parquet.ByteArrayValue([]byte("\xff")), "\ufffd (a is not UTF-8 text)"},
		{parquet.List(parquet.String()), parquet.NullValue(), `the column "a" holds lists or records`},
	} {
		var out bytes.Buffer
		w := parquet.NewWriter(&out, parquet.NewSchema("", parquet.Group{"a": c.node}))
		_, err := w.WriteRows([]parquet.Row{{c.v.Level(0, 0, 0)}})
		must(t, err)
		must(t, w.Close())
		expectPart(t, show("a.parquet", out.String(), people), c.want)
	}
}
