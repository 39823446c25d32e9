package ifb

import (
	"fmt"
	"strings"
	"testing"
)

func TestParseBatches(t *testing.T) {
	for text, want := range map[string]string{
		"0":                 "[{0 0}]",
		"100,103, 101":      "[{100 100} {103 103} {101 101}]",
		"100 – 110, 5":      "[{100 110} {5 5}]",
		"001,002":           "[{1 1} {2 2}]",
		"1-999999999999999": "[{1 999999999999999}]",
		"1000000000000000":  "up to 15 digits",
		"-1":                "not a batch number",
		"":                  "give a batch number",
		"9-3":               "runs backwards",
		"1-10,5":            "batch 5 is named twice",
		"10,000":            "write thousands without",
	} {
		if got := fmt.Sprint(ParseBatches(text)); !strings.Contains(got, want) {
			t.Errorf("%q gives %s, want %s", text, got, want)
		}
	}
}

func TestParseExtendedParams(t *testing.T) {
	for text, want := range map[string]string{
		``:                          "map[] <nil>",
		`a=1,b='x, y'`:              "map[a:1 b:'x, y'] <nil>",
		`b='x,c=2', $c = 3,`:        "map[b:'x,c=2' c:3] <nil>",
		`\"B1=200001,B2=2-3\"`:      "map[B1:200001 B2:2-3] <nil>",
		`\”CUTOFF=-1\”`:             "map[CUTOFF:-1] <nil>",
		`list=1,2,3,who=O'Brien,e=`: "map[e: list:1,2,3 who:O'Brien] <nil>",
		`f=(a IN (1,2),b=')'),g=1`:  "map[f:(a IN (1,2),b=')') g:1] <nil>",
		`nonsense`:                  "map[] extended parameters are written name=value,name=value",
	} {
		if got := fmt.Sprint(ParseExtendedParams(text)); got != want {
			t.Errorf("%s gives %s, want %s", text, got, want)
		}
	}
}
