package importer

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"eim/internal/attachment"
	"eim/internal/job"
	"eim/internal/task"
	"eim/internal/value"
)

// fileSlots places the columns that describe an attachment. Its content is neither looked up
// nor planned: a plan holds digests, and the files are read as it is written.
type fileSlots struct{ name, extension, sourceType, size, digest int }

// attached is what a plan has to do with files.
type attached struct {
	// files finds the plan's new files by their digests.
	files map[value.Value]attachment.File
	// traces go to the log once the plan is written.
	traces []string
}

var errNoDirectory = errors.New("is a file, and no directory is given for it (--attachment-directory)")

func (im *importer) addAttachments() {
	for _, t := range im.tables {
		if a := t.model().Attachment; a != nil && t.used && t.destination != nil {
			slot := t.rows.Slot
			t.file = &fileSlots{slot(a.Name), slot(a.Extension), slot(a.SourceType), slot(a.Size), slot(a.Digest)}
			im.hasFiles = true
		}
	}
}

// attach gives a filled draft the size and digest of the file that it names.
func (p *planner) attach(f *filling) {
	t, d, at := f.table, f.draft, f.table.file
	if at == nil || !d.now[at.name].Given() {
		return
	}
	if d.now[at.sourceType] == attachment.Link {
		t.set(d, at.size, value.Null)
		t.set(d, at.digest, value.Null)
		return
	}
	name := attachment.Name(d.now[at.name], d.now[at.extension])
	file, err := p.findFile(f, name)
	switch {
	case err != nil:
		if errors.Is(err, attachment.ErrNotFound) {
			p.trace("Attachment Not Found", t, name)
		}
		f.add(job.Problem{Status: job.InvalidValue, Table: t.model().Name, Column: t.nameField(), Value: name, Cause: err.Error()}, true)
	case file.Digest == d.now[at.digest]:
		p.trace("Attachment Identical", t, name)
	default:
		t.set(d, at.size, value.Value(strconv.FormatInt(file.Size, 10)))
		t.set(d, at.digest, file.Digest)
		if p.plan.files == nil {
			p.plan.files = map[value.Value]attachment.File{}
		}
		p.plan.files[file.Digest] = file
	}
}

func (p *planner) findFile(f *filling, name string) (attachment.File, error) {
	t := f.table
	digest := t.destination.CellOf(f.row, t.model().Attachment.Digest)
	switch directory := p.process.AttachmentDirectory; {
	case directory != "":
		return attachment.Input(directory).Find(name, digest)
	case digest != value.Null && digest == f.draft.now[t.file.digest]:
		return attachment.File{Digest: digest}, nil
	default:
		return attachment.File{}, errNoDirectory
	}
}

func (t *table) nameField() string {
	if at := slices.IndexFunc(t.sources, func(s source) bool { return s.Slot == t.file.name }); at >= 0 {
		return t.sources[at].Field.Name
	}
	return ""
}

// traceWrite notes what writing a draft does to its file.
func (p *planner) traceWrite(t *table, d *draft) {
	at := t.file
	if at == nil || !d.changed || d.old != nil && d.old[at.digest] == d.now[at.digest] {
		return
	}
	name := attachment.Name(d.now[at.name], d.now[at.extension])
	if d.old != nil && d.old[at.digest] != value.Null {
		p.trace("Attachment (Old) Deleted", t, name)
	}
	if d.now[at.digest].Given() {
		p.trace("Attachment Imported", t, name)
	}
}

func (p *planner) trace(outcome string, t *table, name string) {
	if p.step.Log.Wants(task.Attachments) {
		p.plan.traces = append(p.plan.traces, fmt.Sprintf("%s: %s %s", outcome, t.model().Name, name))
	}
}

func (im *importer) logFiles(p *plan) {
	for _, line := range p.traces {
		im.step.Log.Printf(task.Attachments, "[%s] %s", im.process.Name, line)
	}
}
