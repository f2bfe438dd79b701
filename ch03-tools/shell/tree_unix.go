//go:build unix

package shell

import (
	"os"
	"os/exec"
	"syscall"
	"time"
)

// grace is how long a program gets to clean up before it is killed.
const grace = time.Second

// A tree is a program and all that it started: here, a process group.
type tree struct{ group int }

// startTree gives cmd a session of its own. A group alone would still share
// our terminal, where it could ask for a password or take the keyboard.
func startTree(cmd *exec.Cmd) (tree, error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return tree{}, err
	}
	return tree{cmd.Process.Pid}, nil
}

func (t tree) alive() bool { return syscall.Kill(-t.group, 0) == nil }

// end asks first, so that git can remove its lock file.
func (t tree) end() {
	_ = syscall.Kill(-t.group, syscall.SIGTERM)
	for deadline := time.Now().Add(grace); t.alive(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			_ = syscall.Kill(-t.group, syscall.SIGKILL)
			return
		}
	}
}

func (tree) release() {}

func exitCode(state *os.ProcessState) int {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}
