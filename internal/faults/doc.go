// Package faults holds only tests. They run whole commands while something goes wrong, and
// expect the same command to end, afterwards, with exactly the data of a clean run.
//
// By default each test tries a few seeded moments. This tries them all, and takes long:
//
//	go test ./internal/faults -long -timeout 0 -v
//
// A part of it is chosen by database, command and kind of fault:
//
//	go test ./internal/faults -long -v -run 'EachCall/postgres/merge/Ctrl-C'
//
// They also open the stored data of each format, in testdata. A release that raises
// schema.FormatVersion adds its own, with sqlite3 and pg_dump installed, and leaves the older alone:
//
//	go test ./internal/faults -run MakeStoredData -make-stored
package faults
