package console_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"eim/internal/auth"
	"eim/internal/server"
)

// patience bounds each wait, generously for a busy machine.
const patience = 2 * time.Minute

// browser is Chromium, signed in to a site as an operator.
type browser struct {
	t   *testing.T
	ctx context.Context
}

func chromium(t *testing.T) string {
	t.Helper()
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if program, err := exec.LookPath(name); err == nil {
			return program
		}
	}
	const advice = "Chromium is not on PATH; on Debian, install the package chromium"
	if os.Getenv("CI") == "true" {
		t.Fatal(advice)
	}
	t.Skip(advice)
	return ""
}

func newBrowser(s *site) *browser {
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(chromium(s.t)), chromedp.DisableGPU, chromedp.WindowSize(1280, 900), chromedp.WSURLReadTimeout(patience),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), // Chromium does not start as root with its sandbox.
	)
	for _, flag := range []string{"disable-quic", "disable-background-networking", "disable-component-update", "disable-sync"} {
		options = append(options, chromedp.Flag(flag, true))
	}
	ctx, stop := chromedp.NewExecAllocator(context.Background(), options...)
	s.t.Cleanup(stop)
	ctx, closeTab := chromedp.NewContext(ctx)
	s.t.Cleanup(closeTab)
	// The first action starts the browser, which lives as long as that action's context.
	if err := chromedp.Do(ctx); err != nil {
		s.t.Fatal(err)
	}
	b := &browser{s.t, ctx}
	secret := must(s.Keeper.Issue(s.t.Context(), auth.Link, auth.User{Name: "operator", Role: auth.Operator}, auth.LinkLife))
	b.do(chromedp.Navigate(server.SignInLink(s.url, secret)))
	b.see("Drop a spreadsheet")
	return b
}

func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	if err := chromedp.Do(ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

// until waits for an expression to be true of a page that has loaded. It cannot be evaluated
// while one page gives way to the next, so errors count as not yet.
func (b *browser) until(expression string) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	for ticks := time.Tick(25 * time.Millisecond); ; {
		met, err := chromedp.Run(ctx, chromedp.Evaluate[bool](`document.readyState === "complete" && Boolean(`+expression+`)`))
		if met {
			return
		}
		select {
		case <-ticks:
		case <-ctx.Done():
			text, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string](`document.body.innerText`))
			b.t.Fatalf("never true: %s (%v); the page says:\n%s", expression, err, text)
		}
	}
}

func (b *browser) see(texts ...string) {
	b.t.Helper()
	var all []string
	for _, text := range texts {
		all = append(all, fmt.Sprintf("document.body.innerText.includes(%q)", text))
	}
	b.until(strings.Join(all, " && "))
}

// focus waits for the first of a selector's elements whose text or label has these words.
func (b *browser) focus(selector, words string) {
	b.t.Helper()
	b.until(fmt.Sprintf(`(e => e && (e.focus(), e.select?.(), document.activeElement === e))(
		[...document.querySelectorAll(%q)].find(e => (e.ariaLabel ?? e.innerText).includes(%q)))`, selector, words))
}

// press uses a button or a link by keyboard.
func (b *browser) press(words string) {
	b.t.Helper()
	b.focus("a, button", words)
	b.keys(kb.Enter)
}

func (b *browser) keys(text string) {
	b.t.Helper()
	b.do(chromedp.KeyEvent(text))
}

func (b *browser) upload(name, content string) {
	b.t.Helper()
	file := filepath.Join(b.t.TempDir(), name)
	if err := os.WriteFile(file, []byte(content), 0o600); err != nil {
		b.t.Fatal(err)
	}
	b.do(chromedp.SetUploadFiles(chromedp.CSS("input[type=file]"), []string{file}))
}
