package sandbox

import (
	"cmp"
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/rung/rung/ch03-tools/shell"
)

// Each command has a line of its own to the helper, which is handed over on the
// control socket. One request goes down it and replies come back.
// Hanging up cancels the command.
type (
	request struct {
		Args, Env []string
		Dir       string
	}
	reply struct {
		Output []byte
		Done   bool
		Exit   shell.Exit
		Error  string
	}
)

// A helper is our end of the processes in warden_linux.go.
type helper struct {
	warden  *exec.Cmd
	control *net.UnixConn
	stopped sync.Once
}

// call opens a line for one command. It starts a helper under p if none is running.
func (b *landlock) call(p policy) (*helper, *net.UnixConn, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.helper != nil {
		if line, err := b.helper.dial(); err == nil {
			return b.helper, line, nil
		}
		b.helper.stop()
	}
	var err error
	if b.helper, err = startHelper(p, b.version, b.site.network); err != nil {
		return nil, nil, err
	}
	line, err := b.helper.dial()
	return b.helper, line, err
}

func startHelper(p policy, version int, network bool) (*helper, error) {
	rules, err := newRuleset(p, version)
	if err != nil {
		return nil, err
	}
	defer rules.Close()
	control, theirs, err := socketPair()
	if err != nil {
		return nil, err
	}
	var complaint tail
	h := &helper{control: control, warden: &exec.Cmd{
		Path: self, Args: []string{wardenName, strconv.FormatBool(network)}, Dir: "/", Env: helperEnvironment(),
		Stderr: &complaint, ExtraFiles: []*os.File{theirs, rules.File},
		SysProcAttr: &syscall.SysProcAttr{Setsid: true}, WaitDelay: time.Second,
	}}
	err = h.warden.Start()
	_ = theirs.Close()
	if err != nil {
		_ = control.Close()
		return nil, err
	}
	_ = control.SetReadDeadline(time.Now().Add(20 * time.Second))
	if _, err := io.ReadFull(control, make([]byte, 1)); err != nil {
		h.stop()
		return nil, errors.New(cmp.Or(complaint.String(), "its helper did not start"))
	}
	return h, nil
}

// helperEnvironment has none of ours, which holds keys. A program built with
// the race detector would otherwise sleep for a second as it exits.
func helperEnvironment() []string { return []string{"GORACE=atexit_sleep_ms=0"} }

func (h *helper) dial() (*net.UnixConn, error) {
	line, theirs, err := socketPair()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	if _, _, err := h.control.WriteMsgUnix([]byte{0}, unix.UnixRights(int(theirs.Fd())), nil); err != nil {
		_ = line.Close()
		return nil, err
	}
	return line, nil
}

// stop returns when all that ran under the helper has ended.
func (h *helper) stop() {
	h.stopped.Do(func() {
		_ = h.control.Close()
		_ = h.warden.Wait()
	})
}

// hangUp cancels a line's command, and stops waiting if the helper does not answer.
func hangUp(line *net.UnixConn) {
	_ = line.CloseWrite()
	_ = line.SetReadDeadline(time.Now().Add(10 * time.Second))
}

func socketPair() (ours *net.UnixConn, theirs *os.File, err error) {
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	theirs = os.NewFile(uintptr(fds[1]), "socket")
	if ours, err = connection(fds[0]); err != nil {
		_ = theirs.Close()
		return nil, nil, err
	}
	return ours, theirs, nil
}

// connection takes over a Unix socket's descriptor.
func connection(fd int) (*net.UnixConn, error) {
	f := os.NewFile(uintptr(fd), "socket")
	defer f.Close()
	conn, err := net.FileConn(f)
	if err != nil {
		return nil, err
	}
	return conn.(*net.UnixConn), nil
}
