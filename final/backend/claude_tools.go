package backend

import (
	"cmp"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/rung/rung/ch03-tools/files"
	"github.com/rung/rung/ch03-tools/tool"
	"github.com/rung/rung/internal/diff"
)

// claudeAction says what a call of Claude Code's will touch. A tool that is not
// known here declares nothing, so the guard takes it to be capable of anything.
func claudeAction(name string, input object, dir string) action {
	a := action{tool: ruleName(name), args: input}
	command, path := field(input, "command"), cmp.Or(field(input, "file_path"), field(input, "notebook_path"))
	switch name {
	case "Bash", "PowerShell":
		if command != "" {
			a.tool, a.effect = "run_command", tool.Effect{Command: command, Shell: strings.ToLower(name), Unconfined: input["dangerouslyDisableSandbox"] == true}
		}
	case "Read", "Write", "Edit", "MultiEdit", "NotebookEdit":
		switch {
		case path == "" || path[0] == '~' || path != strings.TrimSpace(path): // it would open another path than the guard saw
		case name == "Read":
			a.tool, a.effect.Reads = "read_file", []string{path}
		case name == "Write":
			a.tool, a.effect.Writes = "write_file", []string{path}
			a.diff = preview(dir, path, func(string) string { return field(input, "content") })
		default:
			a.tool, a.effect.Writes = "edit_file", []string{path}
			a.diff = preview(dir, path, func(text string) string { return claudeEdit(text, input) })
		}
	case "Glob":
		if pattern := field(input, "pattern"); filepath.IsLocal(pattern) && !strings.HasPrefix(field(input, "path"), "~") {
			a.tool, a.effect.Reads = "glob", []string{cmp.Or(field(input, "path"), ".")}
		}
	case "WebFetch":
		if address, err := url.Parse(field(input, "url")); err == nil && address.Hostname() != "" {
			a.tool, a.effect.Host = "web_fetch", strings.ToLower(address.Hostname())
		}
	case "Agent", "Task": // each of its calls is judged in turn
		a.tool, a.effect.Harmless = "agent", input["isolation"] == nil
	case "TodoWrite", "TaskCreate", "TaskGet", "TaskList", "TaskUpdate", "TaskOutput", "TaskStop", "ToolSearch", "ReportFindings":
		a.effect.Harmless = true
	}
	return a
}

func claudeEdit(text string, input object) string {
	old, replacement := field(input, "old_string"), field(input, "new_string")
	if input["replace_all"] == true && old != "" {
		return strings.ReplaceAll(text, old, replacement)
	}
	return strings.Replace(text, old, replacement, 1)
}

// preview returns the diff that change would make to a file, or "" if it cannot tell.
func preview(dir, path string, change func(string) string) string {
	path = files.Abs(dir, path)
	var before []byte
	info, err := os.Stat(path)
	if err == nil && (!info.Mode().IsRegular() || info.Size() > 16<<20) {
		return ""
	} else if err == nil {
		before, err = os.ReadFile(path)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return ""
	}
	return unified(dir, path, string(before), change(string(before)))
}

func unified(dir, path, before, after string) string {
	name := shortPath(dir, path)
	from := name
	if before == "" {
		from = "/dev/null"
	}
	return diff.Unified(from, name, strings.ToValidUTF8(before, "\ufffd"), after)
}

// shortPath returns a path from the workspace, if it is in there.
func shortPath(dir, path string) string {
	if rel, err := filepath.Rel(dir, path); err == nil && filepath.IsLocal(rel) {
		return filepath.ToSlash(rel)
	}
	return path
}
