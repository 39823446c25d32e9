package tabular

import (
	"testing"

	"eim/internal/value"
)

func TestJSONLines(t *testing.T) {
	for file, want := range map[string]string{
		`{"a":12345678901234567890.10, "b" : true, "c":"007"}`: "a|b|c / 1:<12345678901234567890.10>|<true>|007",
		`{"a":{"b": [1, "}\""]},"c":"\ud83d\ude00"}`:           `a|c / 1:{"b": [1, "}\""]}|😀`,
		"\ufeff{\"a\":null}\r\n\r\n{\"b\":\"\"}\r\n":           "a|b / 1:|UNSET / 3:UNSET|EMPTY",
		"{\"a\":1}\n{\"z\":\n{\"a\":2}":                        `a / 1:<1> / 2:{"z":| (the line is not one JSON object) / 3:<2>`,
		`{"a":1}{"a":2}`:                                       "a.jsonl: " + errNotJSONLines.Error(),
		`{"a":1,"a":2}`:                                        `a / 1:{"a":1,"a":2}| (the line has the key "a" twice)`,
		"[\n{\"a\":1},\n{\"a\":2}\n]":                          "a.jsonl: " + errNotJSONLines.Error(),
	} {
		expect(t, show("a.jsonl", file, people), want)
	}
}

func TestJSONLinesAreTypedWhereThatReadsBack(t *testing.T) {
	got := write(t, "a.jsonl", columnsOf("n decimal", "b boolean", "j json", "t"), WriteOptions{},
		value.Row{"10.50", "true", `{"a": 1}`, "12"},
		value.Row{"NaN", "maybe", `"text"`, value.Unset},
		value.Row{"007", value.Null, "null", value.Empty})
	expect(t, got, `{"n":10.50,"b":true,"j":{"a": 1},"t":"12"}
{"n":"NaN","b":"maybe","j":"\"text\""}
{"n":"007","b":null,"j":"null","t":""}
`)
}
