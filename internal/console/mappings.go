package console

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"eim"
	"eim/internal/serverdb"
	"eim/internal/suggest"
)

// savedMapping is how a file was imported, to be offered for the next one like it.
type savedMapping struct {
	ID      string            `json:"id"`
	File    string            `json:"file"`
	Saved   time.Time         `json:"saved"`
	Headers []string          `json:"headers"`
	Request eim.ImportRequest `json:"request"`
}

func (c console) mappings() serverdb.Collection[savedMapping] {
	return serverdb.Of[savedMapping](c.Queue.Shared(), "mapping")
}

// savedMappings lists the newest first.
func (v *visit) savedMappings() ([]savedMapping, error) {
	all, err := v.mappings().List(v.ctx)
	slices.SortFunc(all, func(a, b savedMapping) int { return b.Saved.Compare(a.Saved) })
	return all, err
}

// saveMapping replaces the one for the same table and headers. It leaves out how dates and
// numbers are spelled, as an answer for one file would misread another without a word.
func (v *visit) saveMapping(file string, headers []string, r eim.ImportRequest) error {
	r.Source = eim.Source{FileOptions: eim.FileOptions{Map: r.Map, Ignore: r.Ignore}}
	m := savedMapping{File: file, Saved: time.Now(), Request: r}
	for _, header := range headers {
		m.Headers = append(m.Headers, suggest.Fold(header))
	}
	slices.Sort(m.Headers)
	m.ID = fmt.Sprintf("%.12x", sha256.Sum256([]byte(r.Table+" "+strings.Join(m.Headers, " "))))
	return v.mappings().Put(v.ctx, m.ID, m, serverdb.Forever)
}

// likeliestMapping returns the one with most headers in common, if that is over half of both
// its own and the file's. The table may be "".
func (v *visit) likeliestMapping(table string, headers []eim.PeekedHeader) (best *savedMapping, err error) {
	all, err := v.savedMappings()
	most := len(headers) / 2
	for _, m := range all {
		if _, gone := v.db.Model().Interface(m.Request.Table); gone != nil || table != "" && m.Request.Table != table {
			continue
		}
		shared := 0
		for _, h := range headers {
			if slices.Contains(m.Headers, suggest.Fold(h.Header)) {
				shared++
			}
		}
		if shared > most && shared > len(m.Headers)/2 {
			best, most = &m, shared
		}
	}
	return best, err
}

func (v *visit) forgetMapping() (string, error) {
	m, err := v.mappings().Get(v.ctx, v.r.PathValue("id"))
	if err != nil {
		return "", fmt.Errorf("the mapping is %w", err)
	}
	return "/", v.mappings().Delete(v.ctx, m.ID)
}
