package main

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

// rerunIsolated runs this program again in a new network namespace. The peers
// would otherwise call home, and wait for the answer.
func rerunIsolated() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	flags := []string{"--net"}
	if os.Geteuid() != 0 {
		flags = append(flags, "--map-root-user")
	}
	if err := quietly(exec.Command("unshare", append(flags, "true")...)); err != nil {
		return fmt.Errorf("a network namespace needs root, or user namespaces: %w", err)
	}
	cmd := exec.Command("unshare", slices.Concat(flags, []string{self}, os.Args[1:])...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), isolatedMark+"=1"), os.Stdout, os.Stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("the measuring stopped: %w", err)
	}
	return nil
}

// raiseLoopback fails if there is any other way out.
func raiseLoopback() error {
	interfaces, err := net.Interfaces()
	if err != nil {
		return err
	}
	for _, i := range interfaces {
		if i.Flags&net.FlagUp != 0 {
			return errors.New(i.Name + " is up, so this is no new network namespace; unset " + isolatedMark)
		}
	}
	return quietly(exec.Command("ip", "link", "set", "lo", "up"))
}

// peakMemory adds up the highest resident size of a process and of each that lives under it.
func peakMemory(pid int) int {
	kib, _ := strconv.Atoi(strings.TrimSuffix(procField(fmt.Sprintf("/proc/%d/status", pid), "VmHWM"), " kB"))
	bytes := kib << 10
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, list := range lists {
		children, _ := os.ReadFile(list) // a thread may have ended meanwhile
		for child := range strings.FieldsSeq(string(children)) {
			pid, _ := strconv.Atoi(child)
			bytes += peakMemory(pid)
		}
	}
	return bytes
}

func machine() string {
	return fmt.Sprintf("%s, %d cores, %s, %s", procField("/proc/cpuinfo", "model name"), runtime.NumCPU(), runtime.GOARCH, runtime.Version())
}

// procField returns the first value of a name in a file of "name: value" lines, or "".
func procField(path, name string) string {
	text, _ := os.ReadFile(path)
	for line := range strings.Lines(string(text)) {
		if key, value, _ := strings.Cut(line, ":"); strings.TrimSpace(key) == name {
			return strings.TrimSpace(value)
		}
	}
	return ""
}
