package duplicates

import "testing"

func TestFold(t *testing.T) {
	for _, pair := range [][2]string{
		{"Café  Müller, Inc.", "cafe muller inc"}, {"Straße", "STRASSE"}, {"Łódź", "Lodz"}, {"İstanbul", "istanbul"},
		{"ＡＣＭＥ", "Acme™"}, {"O’Brien", "o'brien"}, {"+1 (555) 010-0199", "15550100199"}, {"ΟΔΌΣ", "οδος"}, {" - ", ""},
	} {
		if fold(pair[0]) != fold(pair[1]) {
			t.Errorf("%q and %q differ, as %q and %q", pair[0], pair[1], fold(pair[0]), fold(pair[1]))
		}
	}
	for _, pair := range [][2]string{{"Acme 1", "Acme 2"}, {"कुल", "कल"}, {"ガス", "カス"}, {"東京", "京都"}} {
		if fold(pair[0]) == fold(pair[1]) {
			t.Errorf("%q and %q are alike", pair[0], pair[1])
		}
	}
}
