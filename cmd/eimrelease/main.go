// Eimrelease builds an archive of eim for each platform, and a file of their checksums. Run it
// at the top of the repository. The version is the commit's tag, or else its date and hash.
package main

import (
	"bytes"
	"context"
	"crypto/sha256"
	"debug/buildinfo"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const allTargets = "linux/amd64,linux/arm64,darwin/amd64,darwin/arm64,windows/amd64,windows/arm64"

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "eimrelease:", err)
		os.Exit(1)
	}
}

func run() error {
	list := flag.String("targets", allTargets, "`platforms` with commas between")
	folder := flag.String("o", "dist", "the `folder` for the archives")
	flag.Parse()
	if flag.NArg() > 0 {
		return errors.New("it takes only flags; see --help")
	}
	targets, err := parseTargets(*list)
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	common, err := commonFiles(ctx, os.DirFS("."))
	if err != nil {
		return fmt.Errorf("%w; run this at the top of the repository", err)
	}
	if err := os.MkdirAll(*folder, 0o755); err != nil {
		return err
	}
	var sums bytes.Buffer
	for _, t := range targets {
		name, content, err := t.release(ctx, common)
		if err == nil {
			err = os.WriteFile(filepath.Join(*folder, name), content, 0o644)
		}
		if err != nil {
			return fmt.Errorf("%s/%s: %w", t.os, t.arch, err)
		}
		fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256(content), name)
		fmt.Println(filepath.Join(*folder, name))
	}
	return os.WriteFile(filepath.Join(*folder, "SHA256SUMS"), sums.Bytes(), 0o644)
}

type target struct{ os, arch string }

func parseTargets(list string) (targets []target, err error) {
	for name := range strings.SplitSeq(list, ",") {
		if !slices.Contains(strings.Split(allTargets, ","), name) {
			return nil, fmt.Errorf("there is no target %q; the targets are %s", name, allTargets)
		}
		system, arch, _ := strings.Cut(name, "/")
		targets = append(targets, target{system, arch})
	}
	return targets, nil
}

// goTool runs the go command for the target, and returns what it prints.
func (t target) goTool(ctx context.Context, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+t.os, "GOARCH="+t.arch), os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("go %s: %w", args[0], err)
	}
	return strings.TrimSpace(string(out)), nil
}

const program = "./cmd/eim"

func (t target) build(ctx context.Context) ([]byte, error) {
	scratch, err := os.MkdirTemp("", "eimrelease-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	path := filepath.Join(scratch, "eim")
	if _, err := t.goTool(ctx, "build", "-trimpath", "-buildvcs=true", "-ldflags=-s -w", "-o", path, program); err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}

func (t target) release(ctx context.Context, common []file) (name string, content []byte, err error) {
	binary, err := t.build(ctx)
	if err != nil {
		return "", nil, err
	}
	version, committed, err := stampOf(binary)
	if err != nil {
		return "", nil, err
	}
	notices, err := t.notices(ctx)
	if err != nil {
		return "", nil, err
	}
	a := archive{fmt.Sprintf("eim_%s_%s_%s", version, t.os, t.arch), committed, append([]file{notices}, common...)}
	if t.os == "windows" {
		a.files = append(a.files, file{"eim.exe", 0o755, binary})
		content, err = a.zip()
		return a.folder + ".zip", content, err
	}
	a.files = append(a.files, file{"eim", 0o755, binary}, file{"srvrmgr", fs.ModeSymlink | 0o777, []byte("eim")})
	content, err = a.tarGzip()
	return a.folder + ".tar.gz", content, err
}

// stampOf reads what --version will print, and the time of the commit.
func stampOf(binary []byte) (version string, committed time.Time, err error) {
	info, err := buildinfo.Read(bytes.NewReader(binary))
	if err != nil {
		return "", committed, err
	}
	for _, setting := range info.Settings {
		if setting.Key == "vcs.time" {
			committed, err = time.Parse(time.RFC3339, setting.Value)
			return info.Main.Version, committed, err
		}
	}
	return "", committed, errors.New("the binary has no version; build it in a git clone")
}
