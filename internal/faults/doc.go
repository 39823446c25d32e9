// Package faults holds only tests. They run whole commands while something goes wrong, and
// expect the same command to end, afterwards, with exactly the data of a clean run.
//
// By default each test tries a few seeded moments. This tries them all, and takes long:
//
//	go test ./internal/faults -long -timeout 0 -v
package faults
