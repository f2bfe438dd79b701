package checkpoint

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

const maxListed = 20

// A Report says what an undo, a redo or a rewind did. Paths are relative to the
// workspace, with slashes, and may end in one to show a folder.
type Report struct {
	Session string `json:"session_id"` // whose turns they were, and whose model to tell
	Redo    bool   `json:"redo,omitempty"`
	Preview bool   `json:"preview,omitempty"` // nothing has been done yet

	Restored []string `json:"restored,omitempty"`
	Removed  []string `json:"removed,omitempty"`
	// Kept was left alone, because someone else has changed it, its folder, or
	// what is in it.
	Kept []string `json:"kept,omitempty"`
	// Uncovered gives the reason for each path that changed but was not saved.
	Uncovered map[string]string `json:"uncovered,omitempty"`

	// Partly is those of Restored and Removed that someone else changed between
	// two calls. They went back only as far as that change.
	Partly []string `json:"partly,omitempty"`
	// Unsure is those of Restored and Removed that may not have been the
	// agent's work, because its process died in the middle of a call.
	Unsure []string `json:"unsure,omitempty"`
	// Expired says that the quota has dropped some of the turns to rewind.
	Expired bool `json:"expired,omitempty"`
}

func (r *Report) moved(m move) {
	name := display(m.path, m.to.kind == folder || m.to.kind == absent && m.from.kind == folder)
	if m.to.kind == absent {
		r.Removed = append(r.Removed, name)
	} else {
		r.Restored = append(r.Restored, name)
	}
	if m.partly {
		r.Partly = append(r.Partly, name)
	}
	if m.unsure {
		r.Unsure = append(r.Unsure, name)
	}
}

func (r *Report) kept(path string) {
	if i, found := slices.BinarySearch(r.Kept, path); !found && r.Uncovered[path] == "" {
		r.Kept = slices.Insert(r.Kept, i, path)
	}
}

func (r *Report) uncovered(path string, why kind) {
	if r.Uncovered == nil {
		r.Uncovered = map[string]string{}
	}
	r.Uncovered[path] = why.reason()
}

// String is for the user: a few lines, safe to print, with no newline at the end.
func (r Report) String() string {
	var lines []string
	section := func(title string, names []string) {
		if len(names) > 0 {
			lines = append(lines, title+":")
		}
		for _, name := range names[:min(len(names), maxListed)] {
			lines = append(lines, "  "+shown(name))
			if why := r.Uncovered[name]; why != "" {
				lines[len(lines)-1] += " (" + why + ")"
			}
		}
		if len(names) > maxListed {
			lines = append(lines, fmt.Sprintf("  and %d more", len(names)-maxListed))
		}
	}
	restored, removed, none := "Restored", "Removed", "No file was changed."
	if r.Preview {
		restored, removed, none = "Would restore", "Would remove", "No file would change."
	}
	if len(r.Restored)+len(r.Removed) == 0 {
		lines = append(lines, none)
	}
	section(restored, r.Restored)
	section(removed, r.Removed)
	section("Back only as far as your own edit", r.Partly)
	section("Perhaps your own change, since Rung died during a call (redo brings it back)", r.Unsure)
	section("Left alone, because of other changes since", r.Kept)
	section("Not covered", slices.Sorted(maps.Keys(r.Uncovered)))
	if r.Expired {
		lines = append(lines, "The oldest of these turns cannot be taken back: they were dropped to stay within the quota.")
	}
	return strings.Join(lines, "\n")
}

// Note is for the model, whose picture of the files is now out of date.
// It is empty if no file changed.
func (r Report) Note() string {
	if r.Preview || len(r.Restored)+len(r.Removed) == 0 {
		return ""
	}
	note := "The user undid file changes that you made."
	if r.Redo {
		note = "The user brought back file changes of yours that they had undone."
	}
	for _, part := range []struct {
		title string
		names []string
	}{
		{"Restored", r.Restored}, {"Removed", r.Removed},
		{"Left as they were", slices.Concat(r.Kept, slices.Sorted(maps.Keys(r.Uncovered)))},
	} {
		if len(part.names) > 0 {
			note += fmt.Sprintf(" %s: %s.", part.title, some(part.names, maxListed))
		}
	}
	return note + " Read a file again before you rely on it."
}

func some(names []string, limit int) string {
	var parts []string
	for _, name := range names[:min(len(names), limit)] {
		parts = append(parts, shown(name))
	}
	if len(names) > limit {
		return fmt.Sprintf("%s and %d more", strings.Join(parts, ", "), len(names)-limit)
	}
	return strings.Join(parts, ", ")
}

// shown quotes a name that holds a newline, an escape or the like.
func shown(name string) string {
	if quoted := strconv.Quote(name); quoted[1:len(quoted)-1] != strings.ReplaceAll(name, `\`, `\\`) {
		return quoted
	}
	return name
}

func display(path string, isDir bool) string {
	if isDir {
		return path + "/"
	}
	return path
}
