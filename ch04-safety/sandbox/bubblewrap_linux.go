package sandbox

import (
	"context"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/rung/rung/ch03-tools/shell"
)

// bubblewrap confines in two layers. The outer one, the room, lasts for the
// conversation and holds what its commands share: a loopback and a list of
// processes. The inner one is made for each command, and is its view of the files.
type bubblewrap struct {
	site  *site
	room  *room
	shown []string // folders in /tmp that commands still see
	local shell.Local
}

func startBubblewrap(s *site) (backend, error) {
	r, err := newRoom(s)
	if err != nil {
		return nil, err
	}
	return &bubblewrap{site: s, room: r, shown: neededInTmp(s)}, nil
}

// fit hides the machine's /tmp, to put the conversation's own in its place.
func (b *bubblewrap) fit(p policy) {
	if p.at("/tmp") != readable {
		return
	}
	for _, dir := range b.shown {
		p[dir] = p.at(dir)
	}
	p["/tmp"] = hidden
}

func (b *bubblewrap) run(ctx context.Context, c shell.Command, p policy) (shell.Exit, error) {
	visit, err := b.room.enter(func() []string { return b.mounts(covers(p)) })
	if err != nil {
		return shell.Exit{}, err
	}
	defer b.room.leave()

	mark := newMark()
	// /proc stays read-only with the rest. Root needs no capability to write /proc/sys.
	options := []string{"--unshare-user", "--uid", strconv.Itoa(os.Getuid()), "--gid", strconv.Itoa(os.Getgid()), "--cap-drop", "ALL",
		"--chdir", c.Dir, "--ro-bind", "/", "/", "--dev-bind", "/dev", "/dev"}
	options = append(options, b.mounts(p)...)
	for _, entry := range append(b.room.placeholders.excuse(c.Env), mark) {
		if name, value, ok := strings.Cut(entry, "="); ok && name != "" {
			options = append(options, "--setenv", name, value)
		}
	}
	wrapped, done, err := visit.wrap(options, c.Args)
	if err != nil {
		return shell.Exit{}, err
	}
	defer done()

	// What runs before the walls are up gets nothing from the workspace: no
	// working folder, and no variable that could make it load a library.
	exit, err := b.local.Run(ctx, shell.Command{Args: wrapped, Dir: "/", Output: c.Output})
	if ctx.Err() != nil {
		endMarked(visit.proc(), mark)
	}
	return exit, err
}

// mounts turns a policy into bwrap's options. A later mount covers an earlier one.
func (b *bubblewrap) mounts(p policy) []string {
	var args []string
	for _, path := range p.paths() {
		info, err := os.Lstat(path)
		switch {
		case err != nil || info.Mode()&os.ModeSymlink != 0:
			// Nothing to mount on: bwrap would create it, or follow it.
		case p[path] != writable && p[path] == p.at(filepath.Dir(path)):
			// It is so already, and mounts are most of what a command costs.
		case p[path] == writable:
			args = append(args, "--bind", path, path)
		case p[path] == readable:
			args = append(args, "--ro-bind", path, path)
		case path == "/tmp":
			args = append(args, "--bind", b.site.temp, path)
		case info.IsDir():
			// An empty folder that can only be passed through, to what is mounted in it.
			args = append(args, "--perms", "0111", "--tmpfs", path)
		default:
			// A device cannot be opened on such a mount. That gives an error,
			// where an empty file would pass for the truth.
			args = append(args, "--ro-bind", "/dev/null", path)
		}
	}
	return args
}

func (*bubblewrap) gaps() []string { return nil }

func (b *bubblewrap) close() error {
	err := b.local.Close() // first, since it asks before it kills
	b.room.close()
	return err
}
