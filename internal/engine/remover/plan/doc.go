// Package plan works out, from the model alone, everything that follows when records are
// deleted or merged, and spells it as change sets. It reads in bulk and decides before anything
// is written, so a record that may not go changes nothing.
//
// # Cascade
//
// A delete spreads from table to table: the rows that refer to those that go are read, one
// query for each reference, and go too, lose the reference, or forbid the delete. Empty tables
// are never asked. Nor is a leaf, a table whose rows can only go and leave nothing behind: it is
// deleted from by its reference, and the journal takes the rows that come back. A table
// that primaries point at is a leaf only once it is known that each names its own parent's child.
//
// An adopted database checks its foreign keys at every statement, and would cascade behind the
// journal's back. So there each row goes only after all that refer to it, and a cycle is opened
// first by clearing its optional references. The same steps in reverse are a valid undo. Tables
// that eim created declare no foreign keys; their rows go first, which frees their keys.
//
// # Merge
//
// A merge is a delete in which each row that goes has an heir, to which its references move. A
// loser's heir is its survivor. Moving a reference can make more rows go: a link row that now
// equals another has that one for its heir, and a row whose id holds the reference has its own
// copy under the new id. Tables are therefore settled parents first. The survivor's own tables
// come last, when it is known which primaries it can take and whether it has become its own
// ancestor; if so it takes the place in the hierarchy that its loser had.
//
// # Planning ahead
//
// On tables that eim created, the next plan is made on a second connection while the last is
// written. It counts only if none of its reads could have seen a write of the transaction.
package plan
