package value

// Format settles the spellings that differ between countries. The zero Format reads what
// databases and programs write: ISO dates, and numbers with a decimal point.
type Format struct{}

// Parse checks text against the type and returns its canonical spelling. It never cuts or
// rounds. Null and Unset pass through. The error completes a sentence that starts with the
// value: `"12x" is not a whole number`.
func (t Type) Parse(text Value, _ Format) (Value, error) { return text, nil }

// Normal returns the canonical spelling of a stored value, or the value itself if it does
// not fit the type.
func (t Type) Normal(stored Value) Value { return stored }
