package tabular

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const (
	// sheetDigits is how many digits of a number a spreadsheet shows. More are binary noise.
	sheetDigits = 15
	// lastSerial is the day after 9999-12-31.
	lastSerial = 2958466

	secondLayout = "2006-01-02 15:04:05.999999999"
)

// numberFormat is what a cell's format says about the meaning of its number.
type numberFormat struct {
	meaning meaning
	// mask is that of a code, such as 00000 or 000-00-0000.
	mask string
}

type meaning uint8

const (
	meansNumber meaning = iota
	meansDate
	meansTime
	meansDuration
	meansCode
)

// builtInFormat follows ECMA-376 part 1, 18.8.30, with its East Asian and Thai formats.
func builtInFormat(id int) numberFormat {
	between := func(low, high int) bool { return low <= id && id <= high }
	switch {
	case id == 46, id == 79:
		return numberFormat{meaning: meansDuration}
	case between(18, 21), between(32, 33), between(45, 47), between(75, 76), between(78, 80):
		return numberFormat{meaning: meansTime}
	case between(14, 22), between(27, 36), between(50, 58), between(71, 81):
		return numberFormat{meaning: meansDate}
	}
	return numberFormat{}
}

var (
	// decoration is the literal text, padding, colours and locales of a format.
	decoration = regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^\]]*\]`)
	elapsed    = regexp.MustCompile(`\[(h+|m+|s+)\]`)
	codeMask   = regexp.MustCompile(`^0[0 -]*0$`)
)

func customFormat(code string) numberFormat {
	code = strings.ToLower(code)
	letters := decoration.ReplaceAllString(code, "")
	mask, _, _ := strings.Cut(strings.NewReplacer(`\`, "", `"`, "").Replace(code), ";")
	switch {
	case elapsed.MatchString(code):
		return numberFormat{meaning: meansDuration}
	case strings.ContainsAny(letters, "yd"):
		return numberFormat{meaning: meansDate}
	case strings.ContainsAny(letters, "hs"):
		return numberFormat{meaning: meansTime}
	case strings.Contains(letters, "m"):
		return numberFormat{meaning: meansDate}
	case codeMask.MatchString(mask):
		return numberFormat{meansCode, mask}
	}
	return numberFormat{}
}

// show spells a stored number, and reports whether the spelling is canonical.
func (f numberFormat) show(stored string, from1904 bool) (text string, typed bool) {
	whole := isDigits(strings.TrimPrefix(stored, "-"))
	if whole && f.meaning == meansNumber {
		return stored, true
	}
	number, err := strconv.ParseFloat(stored, 64)
	switch {
	case err != nil:
		return stored, false
	case f.meaning != meansNumber && f.meaning != meansCode && number >= 0 && number < lastSerial:
		return f.moment(number, from1904), true
	case !whole:
		stored = withoutNoise(number)
	}
	if f.meaning == meansCode && isDigits(stored) {
		return fillMask(f.mask, stored), false
	}
	return stored, true
}

func withoutNoise(number float64) string {
	if number != math.Trunc(number) || math.Abs(number) > 1<<53 {
		var digits [32]byte
		number, _ = strconv.ParseFloat(string(strconv.AppendFloat(digits[:0], number, 'e', sheetDigits-1, 64)), 64)
	}
	return strconv.FormatFloat(number, 'f', -1, 64)
}

// moment reads days since the workbook's epoch, to the millisecond, as spreadsheets do.
func (f numberFormat) moment(days float64, from1904 bool) string {
	millis := int64(math.Round(days * 24 * 60 * 60 * 1000))
	if f.meaning == meansDuration || days < 1 && (f.meaning == meansTime || !from1904) {
		return fmt.Sprintf("%02d:%s", millis/3_600_000, time.UnixMilli(millis).UTC().Format("04:05.999"))
	}
	epoch := time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)
	if from1904 {
		epoch = time.Date(1904, 1, 1, 0, 0, 0, 0, time.UTC)
	} else if days < 60 {
		epoch = epoch.AddDate(0, 0, 1) // Excel counts a 29 February 1900 that never was.
	}
	return strings.TrimSuffix(time.UnixMilli(epoch.UnixMilli()+millis).UTC().Format(secondLayout), " 00:00:00")
}

// fillMask puts digits in place of the mask's zeros, from the right.
func fillMask(mask, digits string) string {
	code := []byte(mask)
	for i := len(code) - 1; i >= 0 && digits != ""; i-- {
		if code[i] == '0' {
			code[i], digits = digits[len(digits)-1], digits[:len(digits)-1]
		}
	}
	return digits + string(code)
}

func isDigits(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool { return r < '0' || r > '9' })
}
