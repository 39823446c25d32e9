// Package lazy keeps work that few commands need out of the start-up of all.
package lazy

import (
	"regexp"
	"sync"
)

// Regexp compiles a pattern at its first use. One with a class such as \pL takes long enough to matter.
func Regexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
