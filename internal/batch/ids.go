package batch

import (
	"fmt"
	"strconv"
	"strings"

	"eim/internal/value"
)

const (
	// idDigits is the width of a generated ROW_ID, whose zeros make it sort in line order.
	idDigits = 10
	// longestID keeps a file's ROW_ID within what an index can hold.
	longestID = 255

	renumber = "correct it, or number the rows afresh with --ignore ROW_ID"
)

func generatedID(n int64) value.Value {
	digits := strconv.FormatInt(n, 10)
	return value.Value(strings.Repeat("0", max(idDigits-len(digits), 0)) + digits)
}

// idNumber is the number that generated ids must pass to stay clear of id.
func idNumber(id value.Value) int64 {
	n, err := strconv.ParseInt(string(id), 10, 64)
	if err != nil || len(id) > idDigits {
		return 0
	}
	return n
}

// fileIDs says which of a file's own ROW_IDs the interface table can take.
type fileIDs struct {
	highest int64
	// unusable marks the positions whose id is a repeat, or does not fit the column.
	unusable map[int32]bool
	// fault describes the first of them.
	fault error
}

func (f *File) checkIDs() (*fileIDs, error) {
	ids := &fileIDs{unusable: map[int32]bool{}}
	if f.id == nil && f.mergeID == nil {
		return ids, nil
	}
	first := map[value.Value]int32{}
	r := newRecord(len(f.header))
	for position := range int32(f.Len()) {
		if err := f.spool.Read(f.refs[position], value.Row(r)); err != nil {
			return nil, err
		}
		id := readID(f.id, r)
		// A generated id must not become the survivor that some IF_ROW_MERGE_ID names by mistake.
		ids.highest = max(ids.highest, idNumber(id), idNumber(readID(f.mergeID, r)))
		_, err := value.Type{Size: longestID}.Parse(id, value.Format{})
		if earlier, repeated := first[id]; repeated {
			err = fmt.Errorf("is also on %s", f.Label(earlier))
		} else if id != value.Null {
			first[value.Value(strings.Clone(string(id)))] = position
		}
		if err == nil {
			continue
		}
		if ids.unusable[position] = true; ids.fault == nil {
			ids.fault = fmt.Errorf("ROW_ID %.100q on %s %w; %s", id, f.Label(position), err, renumber)
		}
	}
	return ids, nil
}

// assign generates an id, above those of the file and above taken, for each row that needs one.
func (ids *fileIDs) assign(rows []Row, taken int64) {
	for i := range rows {
		if row := &rows[i]; row.ID == value.Null || ids.unusable[row.Position] {
			row.ID = generatedID(max(ids.highest, taken) + int64(row.Position) + 1)
		}
	}
}
