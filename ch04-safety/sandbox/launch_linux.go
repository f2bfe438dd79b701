package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// A launcher has what it takes to start a command in a room. It needs nsenter
// because a Go program has threads, and those cannot join a user namespace.
type launcher struct {
	bwrap, nsenter string
	network        bool
	filter         []byte
}

func newLauncher(s *site) (l launcher, err error) {
	l.network = s.network
	if l.bwrap, err = findProgram("bwrap", s.writable); err != nil {
		return l, err
	}
	if l.nsenter, err = findProgram("nsenter", s.writable); err != nil {
		return l, err
	}
	filter, err := socketFilter(true)
	l.filter = encodeFilter(filter)
	return l, err
}

// findProgram passes over the folders that commands can write. PATH often has
// one, such as node_modules/.bin, where a command could leave a bwrap of its own.
func findProgram(name string, writable []string) (string, error) {
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if !filepath.IsAbs(dir) {
			continue
		}
		dir, _ = resolve(dir)
		path, _ := resolve(filepath.Join(dir, name))
		open := slices.ContainsFunc(writable, func(w string) bool { return within(dir, w) || within(path, w) })
		if !open && isProgram(path) {
			return filepath.Join(dir, name), nil
		}
	}
	return "", fmt.Errorf("%s is not on PATH, outside the folders that commands can write", name)
}

// wrap returns the command line that runs args in the room, under bwrap with
// these options. They travel in a file in memory, since they hold the
// environment and any user can read a command line. Call done afterwards.
func (v visit) wrap(options, args []string) (wrapped []string, done func(), err error) {
	packed := strings.Join(options, "\x00") + "\x00"
	if strings.Count(packed, "\x00") != len(options) {
		return nil, nil, errors.New("the environment or the folder's name holds a NUL byte")
	}
	optionsFile, err := memoryFile([]byte(packed))
	if err != nil {
		return nil, nil, err
	}
	filterFile, err := memoryFile(v.filter)
	if err != nil {
		_ = optionsFile.Close()
		return nil, nil, err
	}
	ours := func(f *os.File) string { return fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), f.Fd()) }
	wrapped = []string{"/bin/sh", "-c", `exec 3<"$1" 4<"$2"; shift 2; exec "$@"`, "sh", ours(optionsFile), ours(filterFile),
		v.nsenter, "-t", strconv.Itoa(v.pid), "--preserve-credentials", "-U", "-m", "-p", "-i"}
	if !v.network {
		wrapped = append(wrapped, "-n")
	}
	wrapped = slices.Concat(wrapped, []string{"--", v.bwrap, "--args", "3", "--seccomp", "4", "--"}, args)
	return wrapped, func() { _, _ = optionsFile.Close(), filterFile.Close() }, nil
}

func memoryFile(data []byte) (*os.File, error) {
	fd, err := unix.MemfdCreate("rung-sandbox", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, os.NewSyscallError("memfd_create", err)
	}
	f := os.NewFile(uintptr(fd), "memory")
	if _, err := f.Write(data); err != nil {
		_ = f.Close()
		return nil, err
	}
	return f, nil
}

// neededInTmp lists the folders directly in /tmp that hold something commands
// need: the workspace, its repository, a grant, the home folder, a program.
// Showing a whole one keeps a write beside the workspace an error, and leaves no
// folder on the way to a mount that a command could swap for a link.
func neededInTmp(s *site) []string {
	var tops []string
	for _, path := range slices.Concat(s.writable, s.readable, gitFolders(s.dir), []string{s.home},
		filepath.SplitList(os.Getenv("PATH")), []string{os.Getenv("GOMODCACHE"), os.Getenv("GOPATH")}) {
		path, ok := resolve(path)
		if rest, inTmp := strings.CutPrefix(path, "/tmp/"); ok && inTmp {
			top, _, _ := strings.Cut(rest, "/")
			tops = append(tops, "/tmp/"+top)
		}
	}
	return tops
}
