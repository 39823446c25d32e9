package queue_test

import (
	"reflect"
	"regexp"
	"slices"
	"testing"

	"eim/internal/queue"
)

// Whatever a request gains is open to operators at once. If it names a place or holds SQL,
// its plan must keep it for admins first.
func TestEveryPathAndConditionIsJudged(t *testing.T) {
	judged := []string{
		"Import.File", "Import.Rejects", "Import.Results", "Import.AttachmentDirectory",
		"Export.Output", "Export.Where", "Export.AttachmentDirectory",
		"Delete.File", "Delete.Rejects", "Delete.Results", "Delete.Where",
		"Merge.File", "Merge.Rejects", "Merge.Results",
		"Run.File", "Run.Directory",
		"Retry.AttachmentDirectory", "Pipeline.File",
	}
	suspect := regexp.MustCompile(`File|Dir|Folder|Path|URL|Output|Rejects|Results|Mapping|Attachment|Where|Filter|SQL|Query`)
	for _, kind := range reflect.VisibleFields(reflect.TypeFor[queue.Work]()) {
		if kind.Type.Kind() != reflect.Pointer || kind.Type.Elem().Kind() != reflect.Struct {
			continue
		}
		for _, field := range reflect.VisibleFields(kind.Type.Elem()) {
			name := kind.Name + "." + field.Name
			if !field.Anonymous && field.Tag.Get("json") != "-" && suspect.MatchString(field.Name) && !slices.Contains(judged, name) {
				t.Errorf("%s may be a path or SQL; judge it in its plan, and list it here", name)
			}
		}
	}
}
