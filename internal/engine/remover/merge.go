package remover

import (
	"context"
	"slices"

	"eim/internal/engine/groups"
	"eim/internal/engine/remover/plan"
	"eim/internal/job"
	"eim/internal/value"
)

// none stands for no row and no record.
const none = -1

// merges sorts the rows of a batch into groups, and makes a unit of each that is sound. Rows
// belong together if one names the other as its survivor, or both name the same record.
type merges struct {
	*run
	// records holds each distinct record once, and firstRow the first row that names it.
	records  *backlog
	firstRow []int32
	// These are by position: the row's record, and its survivor's row.
	record, into []int32
	leader       groups.Leaders
	failures     map[int32]job.Outcome
	groups       []group
}

// group is the rows of a merge group, in order, and the record that they all end in.
type group struct {
	rows     []int32
	survivor int32
}

func (r *run) merge(ctx context.Context) error {
	total := r.Batch.Len()
	m := &merges{
		run: r, records: newBacklog(), failures: map[int32]job.Outcome{}, leader: groups.New(total),
		record: slices.Repeat([]int32{none}, total), into: slices.Repeat([]int32{none}, total),
	}
	defer m.records.close()
	if err := m.read(ctx); err != nil {
		return err
	}
	if len(m.failures) == 0 && !slices.ContainsFunc(m.into, func(row int32) bool { return row != none }) {
		r.Warn("no row has an %s, so nothing was merged", r.Process.Interface.Staging.MergeID.Name)
	}
	if err := m.sort(ctx); err != nil {
		return err
	}
	return r.remove(ctx, m)
}

// read finds each row's record and survivor.
func (m *merges) read(ctx context.Context) error {
	rowByID, recordByID := map[value.Value]int32{}, map[string]int32{}
	wanted := make([]value.Value, len(m.record))
	err := m.find(ctx, func(findings []finding) error {
		for _, f := range findings {
			if f.records == nil {
				m.failures[f.Position] = f.failure()
			} else if err := m.note(f.Position, f.records[0], recordByID); err != nil {
				return err
			}
			if f.Filtered {
				continue
			}
			wanted[f.Position] = f.MergeID
			if first, taken := rowByID[f.ID]; taken {
				m.repeated(f, first)
			} else if f.ID != value.Null {
				rowByID[f.ID] = f.Position
			}
		}
		return nil
	})
	for position, id := range wanted {
		if survivor, known := rowByID[id]; known {
			m.into[position] = survivor
			m.leader.Join(int32(position), survivor)
		} else if id != value.Null {
			m.fail(int32(position), job.NoSuchRecord, id, "is not the ROW_ID of a row in this batch")
		}
	}
	return err
}

func (m *merges) note(position int32, record plan.Record, recordByID map[string]int32) error {
	id := value.Key(record.ID)
	if n, known := recordByID[id]; known {
		m.record[position] = n
		m.leader.Join(position, m.firstRow[n])
		return nil
	}
	n := int32(len(m.firstRow))
	m.record[position], recordByID[id], m.firstRow = n, n, append(m.firstRow, position)
	return m.records.add(record)
}

// repeated deals with a row whose ROW_ID an earlier one has, so that a loser may mean either.
func (m *merges) repeated(f finding, first int32) {
	m.leader.Join(f.Position, first)
	if _, failed := m.failures[f.Position]; !failed && m.record[first] != m.record[f.Position] {
		m.failures[f.Position] = job.Failed(job.Problem{
			Status: job.Ambiguous, Column: m.Process.Interface.Staging.RowID.Name, Value: f.ID.String(), Cause: "also names another record",
		})
	}
}

// fail blames a row's IF_ROW_MERGE_ID, unless the row has failed already.
func (m *merges) fail(position int32, status job.Status, mergeID value.Value, cause string) {
	if _, failed := m.failures[position]; !failed {
		column := m.Process.Interface.Staging.MergeID.Name
		m.failures[position] = job.Failed(job.Problem{Status: status, Column: column, Value: mergeID.String(), Cause: cause})
	}
}

// sort keeps the sound groups, and settles the rows of the others.
func (m *merges) sort(ctx context.Context) error {
	positions := count(0, len(m.leader))
	for _, position := range positions {
		m.leader[position] = m.leader.Find(position)
	}
	slices.SortStableFunc(positions, func(a, b int32) int { return int(m.leader[a] - m.leader[b]) })
	settled := m.newVerdicts()
	for len(positions) > 0 {
		size := 1
		for size < len(positions) && m.leader[positions[size]] == positions[0] {
			size++
		}
		g := group{rows: positions[:size]}
		positions = positions[size:]
		if m.firstFailure(g) == none {
			g.survivor = m.survivorOf(g.rows)
		}
		if culprit := m.firstFailure(g); culprit != none {
			m.abandon(g, culprit, settled)
		} else {
			m.groups = append(m.groups, g)
		}
		if len(settled.positions) >= chunkUnits {
			if err := settled.flush(ctx); err != nil {
				return err
			}
		}
	}
	return settled.flush(ctx)
}

func (m *merges) firstFailure(g group) int32 {
	for _, position := range g.rows {
		if _, failed := m.failures[position]; failed {
			return position
		}
	}
	return none
}

func (m *merges) abandon(g group, culprit int32, to *verdicts) {
	for _, position := range g.rows {
		outcome, failed := m.failures[position]
		if !failed {
			outcome = job.Failed(job.Problem{
				Status: job.Rollback, Cause: "was not merged, because another row of its group failed", Detail: m.Batch.Label(culprit),
			})
		}
		to.add(position, outcome)
	}
}

// survivorOf returns the one record in which all chains of a group end. If there is none, it
// fails the rows at fault.
func (m *merges) survivorOf(rows []int32) int32 {
	// Records that nothing is merged into are taken away until only the ends are left, or cycles.
	losing, awaited := map[int32][]int32{}, map[int32]int{}
	for _, position := range rows {
		if into := m.into[position]; into != none {
			losing[m.record[position]] = append(losing[m.record[position]], position)
			awaited[m.record[into]]++
		}
	}
	var free, ends []int32
	for _, position := range rows {
		if record := m.record[position]; m.firstRow[record] == position && awaited[record] == 0 {
			free = append(free, record)
		}
	}
	for i := 0; i < len(free); i++ {
		if losing[free[i]] == nil {
			ends = append(ends, free[i])
		}
		for _, position := range losing[free[i]] {
			next := m.record[m.into[position]]
			if awaited[next]--; awaited[next] == 0 {
				free = append(free, next)
			}
		}
	}
	for _, position := range rows {
		switch record, into := m.record[position], m.into[position]; {
		case into == none:
		case m.record[into] == record:
			m.fail(position, job.NotAllowed, value.Null, "would merge the record into itself")
		case awaited[record] > 0:
			m.fail(position, job.NotAllowed, value.Null, "leads round in a cycle, so no record would survive")
		case len(ends) > 1 && len(losing[record]) > 1:
			m.fail(position, job.Ambiguous, value.Null, "names another survivor than a second row of the same record does")
		}
	}
	if len(ends) != 1 {
		return none
	}
	return ends[0]
}

func (m *merges) count() int { return len(m.groups) }

func (m *merges) unit(n int32) (unit plan.Unit, err error) {
	g := m.groups[n]
	for _, position := range g.rows {
		record := m.record[position]
		if m.firstRow[record] != position {
			continue
		}
		found, err := m.records.records(record)
		if err != nil {
			return unit, err
		}
		if record == g.survivor {
			unit.Survivor = found[0].ID
		} else {
			unit.Records = append(unit.Records, found[0])
		}
	}
	return unit, nil
}

func (m *merges) conclude(n int32, unit plan.Unit, problem *job.Problem, to *verdicts) error {
	g, survivor := m.groups[n], value.Join(unit.Survivor)
	for _, position := range g.rows {
		outcome := job.Outcome{Status: job.MergedInto, ID: survivor}
		if problem != nil {
			outcome = job.Failed(*problem)
		} else if record := m.record[position]; record != g.survivor {
			found, err := m.records.records(record)
			if err != nil {
				return err
			}
			outcome = job.Outcome{Status: job.Merged, ID: value.Join(found[0].ID), SurvivorID: survivor}
		}
		to.add(position, outcome)
	}
	return nil
}
