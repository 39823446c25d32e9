package value

// Doubt is the error of a column whose cells do not settle its format.
type Doubt struct {
	error
	// Cell is the text on Line that raises the question.
	Cell string
	Line int
	// Contrary is set when that cell is not open to doubt, but at odds with an earlier one.
	Contrary bool
	Readings []Reading
}

// Reading is what a cell means in one format. Value is Null if it means nothing there.
type Reading struct {
	Format Format
	Value  Value
}

func (s *Sniffer) doubt(err error, cell sample, formats []Format) *Doubt {
	return &Doubt{error: err, Cell: cell.text, Line: cell.line, Contrary: cell == s.contrary, Readings: s.read(cell.text, formats)}
}

func (s *Sniffer) read(text string, formats []Format) []Reading {
	t := Type{Kind: s.kind}
	if t.Kind.IsNumber() {
		t.Kind = KindDecimal
	}
	readings := make([]Reading, len(formats))
	for i, f := range formats {
		readings[i].Format = f
		if v, err := t.Parse(Value(text), f); err == nil {
			readings[i].Value = v
		}
	}
	return readings
}
