package practice

import (
	"embed"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

//go:embed testdata/playground
var playground embed.FS

// Playground copies a small Go project with one failing test into dir.
// It overwrites no file.
func Playground(dir string) error {
	files, err := fs.Sub(playground, "testdata/playground")
	if err != nil {
		return err
	}
	if err := os.CopyFS(dir, files); err != nil {
		return err
	}
	// Under its own name the file would make a module, which cannot be embedded.
	if _, err := os.Lstat(filepath.Join(dir, "go.mod")); err == nil {
		return &fs.PathError{Op: "create", Path: filepath.Join(dir, "go.mod"), Err: fs.ErrExist}
	}
	return os.Rename(filepath.Join(dir, "go.mod.txt"), filepath.Join(dir, "go.mod"))
}

// repair knows the playground's bug in advance. Each step is real, though, and
// it stops when a result is not what the script expects.
func repair(t *turn, _ []string) string {
	const (
		label      = "[scripted repair] "
		bug, fix   = "sorted[middle+1]", "sorted[middle-1]"
		runTheTest = "go test ./..."
	)
	listing := t.call(label+"First, a look around.", "list_dir", args{"path": "."})
	if !strings.Contains(listing, "stats_test.go") {
		return "I can repair only the playground, whose bug is in my script. Start a chapter with -playground, or connect a real model."
	}
	before := t.call(label+"Let me see the test fail.", "run_command", args{"command": runTheTest})
	if !strings.Contains(before, "--- FAIL") {
		return label + "I expected a failing test, and got:\n" + before
	}
	source := t.calls(label+"Now the code, and what the test wants of it.", "read_file", args{"path": "stats.go"}, args{"path": "stats_test.go"})[0]
	if !strings.Contains(source, bug) {
		return label + "The bug that I know of is not in stats.go, so my script ends here."
	}
	edited := t.change(label+"With four values the middle two are at 1 and 2, not 2 and 3.", "stats.go", source, bug, fix)
	if !strings.Contains(t.call(label+"Did the change go in?", "read_file", args{"path": "stats.go"}), fix) {
		return label + "The file is as it was: " + edited
	}
	after := t.call(label+"It did. The test again.", "run_command", args{"command": runTheTest})
	if !strings.HasPrefix(after, "ok") {
		return label + "I changed stats.go, but have not seen the test pass:\n" + after
	}
	return label + "Fixed: Median took the value after the middle instead of the one before. The test passes."
}
