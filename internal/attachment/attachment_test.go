package attachment_test

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"eim/internal/attachment"
	"eim/internal/value"
)

func TestAFileIsTakenUpToTheLimitAndOnlyAsItWasMeasured(t *testing.T) {
	in := attachment.Input(t.TempDir())
	resize := func(size int64) {
		if err := os.WriteFile(filepath.Join(string(in), "scan"), make([]byte, size), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	resize(attachment.MaxBytes)
	file, err := in.Find("scan", value.Null)
	if content, same := in.Content(file); err != nil || !same || len(content) > attachment.MaxBytes/100 {
		t.Fatalf("got %d bytes, %v and %v, want the file, compressed", len(content), same, err)
	}
	resize(attachment.MaxBytes + 1)
	if _, err := in.Find("scan", value.Null); !errors.Is(err, attachment.ErrTooLarge) {
		t.Errorf("got %v, want a refusal", err)
	}
	resize(1)
	if _, same := in.Content(file); same {
		t.Error("a file that changed was taken for the one measured")
	}
}

func TestGroupsHoldFewLargeFiles(t *testing.T) {
	const large = attachment.MaxBytes
	got := attachment.Groups([]int64{1, 2, large, large, 3}, func(size int64) int64 { return size })
	if want := [][]int64{{1, 2, large}, {large}, {3}}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
