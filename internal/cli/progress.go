package cli

import (
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"

	"eim"
)

// progress shows a task's notices on stderr and, on a terminal, a bar for what it is doing.
type progress struct {
	mu      sync.Mutex
	notices io.Writer
	// bars is nil unless stderr is a terminal.
	bars *mpb.Progress
	bar  *mpb.Bar
	last eim.Event
}

func (a *app) startProgress() *progress {
	if !isTerminal(a.rawErr) {
		return &progress{notices: a.stderr}
	}
	bars := mpb.New(mpb.WithOutput(a.rawErr), mpb.WithWidth(30))
	return &progress{notices: &safeWriter{out: bars}, bars: bars}
}

func (p *progress) event(e eim.Event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if e.Notice != "" {
		fmt.Fprintln(p.notices, e.Notice)
	}
	if p.bars == nil || e.Activity == "" {
		return
	}
	if e.Activity != p.last.Activity || e.Total != p.last.Total || p.last.Total > 0 && p.last.Done == p.last.Total {
		p.dropBar()
		p.bar = p.newBar(e)
	}
	p.last = e
	p.bar.SetCurrent(int64(e.Done))
}

func (p *progress) newBar(e eim.Event) *mpb.Bar {
	started := time.Now()
	options := []mpb.BarOption{
		mpb.BarRemoveOnComplete(),
		mpb.PrependDecorators(decor.Name(oneLine(e.Activity))),
		mpb.AppendDecorators(decor.Any(func(s decor.Statistics) string {
			return pace(e.Done, int(s.Current), e.Total, time.Since(started))
		})),
	}
	if e.Total == 0 {
		return p.bars.AddSpinner(0, append(options, mpb.BarWidth(3))...)
	}
	return p.bars.AddBar(int64(e.Total), options...)
}

// pace tells how far work has come that stood at first some time ago.
func pace(first, done, total int, elapsed time.Duration) string {
	if done == 0 {
		return ""
	}
	text := plural(done, "row")
	if total > 0 {
		text = number(done) + " of " + plural(total, "row")
	}
	if done <= first {
		return text
	}
	rate := float64(done-first) / elapsed.Seconds()
	text += fmt.Sprintf(", %s a second", number(int(rate)))
	if total > 0 {
		left := time.Duration(float64(total-done) / rate * float64(time.Second))
		text += fmt.Sprintf(", %s left", left.Round(time.Second))
	}
	return text
}

func (p *progress) dropBar() {
	if p.bar != nil {
		p.bar.Abort(true)
	}
}

// stop clears the bar away.
func (p *progress) stop() {
	if p.bars != nil {
		p.dropBar()
		p.bars.Wait()
	}
}
