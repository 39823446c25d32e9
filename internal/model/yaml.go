package model

// named is a YAML mapping that keeps its order.
type named[T any] []entry[T]

type entry[T any] struct {
	name string
	line int
	spec T
}

// words is a list of names, which may be written as one name alone.
type words []string
