package value

import (
	"testing"

	"pgregory.net/rapid"
)

func TestPlainNumbersAgreeWithParse(t *testing.T) {
	types := []Type{{Kind: KindInteger}, {Kind: KindDecimal}, {KindDecimal, 6, 2}, {KindDecimal, 2, 2}, {KindDecimal, 3, 0}}
	for bits := 1; bits <= 64; bits++ {
		types = append(types, Type{Kind: KindInteger, Size: bits})
	}
	texts := rapid.StringMatching(`[019]{1,20}([.,][019]{0,3})?|9{1,20}`)
	plain := 0
	for seed := range 2000 {
		text := texts.Example(seed)
		for _, typ := range types {
			if !typ.isPlainNumber(Value(text)) {
				continue
			}
			plain++
			if got, err := typ.parseNumber(text, Point); err != nil || got != Value(text) {
				t.Fatalf("%q passes as a plain %s, but parses as %q, %v", text, typ, got, err)
			}
		}
	}
	if plain == 0 {
		t.Fatal("no number was plain")
	}
}
