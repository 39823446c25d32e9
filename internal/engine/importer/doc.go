// Package importer turns a batch of interface rows into inserts and updates.
//
// The result must not depend on how the batch is cut up, or on how many connections write
// it. So a survey reads the batch once before anything is written, and sorts its rows into
// units: rows that name the same record, compete for one key, or refer to each other in a
// circle. What happens to a unit depends only on its own rows, on the database as the batch
// found it, and on the units that it refers to. Those go first.
//
// Units are then packed into chunks, and each chunk is looked up in bulk, planned in memory
// and written as one change set, with references and primaries already in their rows. A
// chunk waits only for chunks that hold its parents; the others are written at once, and
// commit in any order. No connection waits for another while it holds a lock, so the
// database sees every deadlock that there can be.
//
// When the database refuses a change set, the chunk is halved until the row is found.
package importer
