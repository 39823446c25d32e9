package txnlog

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"eim/internal/schema"
	"eim/internal/store"
	"eim/internal/value"
)

const logFolder = "txnproc"

// processing runs work while no other processor does. Its view of the log holds, since only
// a processor removes from it.
func processing(ctx context.Context, db store.DB, work func(s *Snapshot, filed Position) error) error {
	return store.In(ctx, db, store.Write, func(tx store.Tx) error {
		filed, err := schema.Advance(ctx, tx, filedSetting, 0)
		if err != nil {
			return err
		}
		head, err := position(ctx, tx, headSetting)
		if err != nil {
			return err
		}
		return work(&Snapshot{Tx: tx, Head: head}, Position(filed))
	})
}

// errPastHead ends a listing at change sets that committed after the work began.
var errPastHead = errors.New("past the head")

func (s *Snapshot) between(ctx context.Context, after, through Position) (list []Summary, err error) {
	err = s.Summaries(ctx, after, func(summary Summary) error {
		if summary.Position > through {
			return errPastHead
		}
		list = append(list, summary)
		return nil
	})
	if errors.Is(err, errPastHead) {
		return list, nil
	}
	return list, err
}

// WriteFile puts the change sets that are in no DX file yet into one, and names it in their
// markers. It returns the file's path, or nothing if there were none. After a kill, the next
// file starts at the same position, and so takes the place of the one that was not recorded.
func WriteFile(ctx context.Context, db store.DB, docking Docking) (path string, err error) {
	err = processing(ctx, db, func(s *Snapshot, filed Position) error {
		list, err := s.between(ctx, filed, s.Head)
		if err != nil || len(list) == 0 {
			return err
		}
		folder, database, err := docking.Folder(ctx, s.Tx)
		if err != nil {
			return err
		}
		path = filepath.Join(folder, logFolder, fmt.Sprintf("%012d.dx", list[0].Position))
		file, err := CreateFile(path, Header{Database: database, After: filed, Through: s.Head})
		if err != nil {
			return err
		}
		defer file.Discard()
		var markers []value.Row
		for _, summary := range list {
			frame, err := s.frame(ctx, summary)
			if err != nil {
				return err
			}
			if err := file.block(summary, frame); err != nil {
				return err
			}
			if summary.ToFile {
				markers = append(markers, value.Row{value.Int(summary.FirstID), value.Value(path)})
			}
		}
		if err := file.Commit(); err != nil {
			return err
		}
		if len(markers) > 0 {
			if err := s.Tx.Update(ctx, store.Update{Columns: append(entries.ID[:1:1], entries.Column("LOG_DATA1")), Rows: markers}); err != nil {
				return err
			}
		}
		if err := docking.remember(ctx, s.Tx); err != nil {
			return err
		}
		return schema.Set(ctx, s.Tx, filedSetting, value.Int(s.Head))
	})
	return path, err
}

// Reach says how far a purge goes.
type Reach uint8

// The reaches.
const (
	// ReadAndFiled is what every reader has had, and a DX file holds.
	ReadAndFiled Reach = iota
	// Read is what every reader has had, with its DX files.
	Read
	// Everything leaves any reader that is behind in need of a bulk load.
	Everything
)

// Purged is what a purge removed.
type Purged struct {
	ChangeSets int `json:"change_sets"`
	Files      int `json:"files"`
}

// Purge removes the start of the log.
func Purge(ctx context.Context, db store.DB, docking Docking, reach Reach) (purged Purged, err error) {
	err = processing(ctx, db, func(s *Snapshot, filed Position) error {
		all, err := Readers(ctx, s.Tx)
		if err != nil {
			return err
		}
		limit := s.Head
		for _, r := range all {
			if reach != Everything {
				limit = min(limit, r.Cursor)
			}
		}
		if reach == ReadAndFiled {
			limit = min(limit, filed)
		} else if purged.Files, err = purgeFiles(ctx, s.Tx, docking, limit, filed); err != nil {
			return err
		}
		list, err := s.between(ctx, 0, limit)
		if err != nil || len(list) == 0 {
			return err
		}
		purged.ChangeSets = len(list)
		return purgeSets(ctx, s.Tx, list)
	})
	return purged, err
}

func purgeSets(ctx context.Context, tx store.Tx, list []Summary) error {
	var ids, positions []value.Row
	for _, summary := range list {
		ids, positions = append(ids, value.Row{value.Int(summary.FirstID)}), append(positions, value.Row{value.Int(summary.Position)})
		if id := entries.ID[0]; summary.LastID > summary.FirstID {
			where := compare(tx, id, ">", summary.FirstID) + " AND " + compare(tx, id, "<=", summary.LastID)
			if _, err := tx.Exec(ctx, "DELETE FROM "+tx.Dialect().Table(entries)+" WHERE "+where); err != nil {
				return err
			}
		}
	}
	if err := tx.Delete(ctx, entries.ID, ids, nil); err != nil {
		return err
	}
	if err := tx.Delete(ctx, sets.ID, ids, nil); err != nil {
		return err
	}
	if err := tx.Delete(ctx, commits.ID, positions, nil); err != nil {
		return err
	}
	return schema.Set(ctx, tx, purgedSetting, positions[len(positions)-1][0])
}

// purgeFiles goes by names alone: a file in an outbox has its last position there, and one of the
// log's ends before the next one starts.
func purgeFiles(ctx context.Context, tx store.Tx, docking Docking, limit, filed Position) (count int, err error) {
	paths, err := docking.Files(ctx, tx)
	if err != nil {
		return 0, err
	}
	slices.SortFunc(paths, func(a, b string) int { return strings.Compare(filepath.Base(b), filepath.Base(a)) })
	next := filed + 1
	for _, path := range paths {
		var first, last Position
		switch n, _ := fmt.Sscanf(filepath.Base(path), "%d-%d", &first, &last); n {
		case 0:
			continue
		case 1:
			last, next = next-1, first
		}
		if last <= limit {
			if err := os.Remove(path); err != nil {
				return count, err
			}
			count++
		}
	}
	return count, nil
}
