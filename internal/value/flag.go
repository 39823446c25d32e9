package value

// Flag spells a flag.
func Flag(set bool) Value {
	if set {
		return "Y"
	}
	return "N"
}
