//go:build integration && linux

package main

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// backendEach runs a test on the real Claude Code and the real Codex.
func backendEach(t *testing.T, test func(t *testing.T, lab *backendLab)) {
	if backendIsolated(t) {
		for _, name := range []string{"claude", "codex"} {
			t.Run(name, func(t *testing.T) { test(t, newBackendLab(t, name)) })
		}
	}
}

func TestRealBackendsCallResumeAndUndo(t *testing.T) {
	backendEach(t, func(t *testing.T, lab *backendLab) {
		lab.options("effort = 'low'\n" + map[string]string{"claude": "tools = ['Bash']\nmax_budget_usd = 5", "codex": "config = ['developer_instructions=zebras']"}[lab.name])
		lab.put("AGENTS.md", "Always mention okapis.")
		lab.model.play(lab.shell("echo made > made.txt && cat made.txt"), backendStep{text: "I made it."})
		events, _ := lab.run(0, "", "--json", "--mode", "full", "-p", "make a file")
		assert.Regexp(t, `(?s)"command":"echo made > made.txt && cat made.txt".*"type":"tool_start".*"output":"made.*"type":"tool_end".*"text":"I made it.","type":"done"`, events)
		assert.Contains(t, lab.model.last(), "okapis")
		assert.NotContains(t, lab.model.last(), `"name":"Write"`)
		if lab.name == "codex" {
			assert.Contains(t, lab.model.last(), "zebras")
		}
		assert.FileExists(t, filepath.Join(lab.dir, "made.txt"))

		// The session was begun in full mode, and must not stay there.
		lab.model.play(lab.shell("echo more > more.txt"), backendStep{text: "I could not."})
		answer, _ := lab.run(0, "", "--continue", "--mode", "plan", "-p", "make another")
		assert.Equal(t, "I could not.\n", answer)
		assert.NoFileExists(t, filepath.Join(lab.dir, "more.txt"))
		assert.Contains(t, lab.model.last(), "I made it.")
		assert.NotContains(t, lab.model.last(), "a record, not a new request.\\n\\nuser:", "its own session was resumed")

		cost, _ := lab.run(0, "/cost\n", "--continue")
		assert.Contains(t, cost, "400 tokens in (80 cached), 28 out")
		found, _ := lab.run(0, "", "sessions", "search", "could not")
		assert.Contains(t, found, "make a file")
		lab.run(0, "", "undo")
		assert.NoFileExists(t, filepath.Join(lab.dir, "made.txt"))

		// The agent has cleared out its old sessions.
		for _, folder := range []string{".claude/projects", ".codex/sessions"} {
			require.NoError(t, os.RemoveAll(filepath.Join(lab.user, folder)))
		}
		lab.model.play(backendStep{text: "Back again."})
		_, stderr := lab.run(0, "", "--continue", "-p", "still there?")
		assert.Contains(t, stderr, "no longer has its session")
		assert.Contains(t, lab.model.last(), "assistant: I made it.")
	})
}

func TestRealBackendsAsk(t *testing.T) {
	backendEach(t, func(t *testing.T, lab *backendLab) {
		lab.put(filepath.Join(lab.user, ".claude/settings.json"), `{"permissions": {"allow": ["Bash", "Read"]}}`)
		lab.put("secret/plan.txt", "the hidden plan")
		edit := backendStep{tool: "Write", args: object{"file_path": filepath.Join(lab.dir, "new.txt"), "content": "fresh\n"}}
		if lab.name == "codex" {
			edit = lab.shell("apply_patch <<'END'\n*** Begin Patch\n*** Add File: new.txt\n+fresh\n*** End Patch\nEND")
		}
		lab.model.play(lab.shell("ls"), lab.shell("touch yes"), lab.shell("touch no"), lab.shell("cat secret/plan.txt"), edit, backendStep{text: "Over."})
		screen, _ := lab.run(0, "go\ny\nuse a pencil\ny\n", "--deny", "read_file(secret/**)")
		assert.Equal(t, 3, strings.Count(screen, "Allow this?"), screen)
		assert.Contains(t, screen, "+fresh")
		assert.FileExists(t, filepath.Join(lab.dir, "yes"))
		assert.FileExists(t, filepath.Join(lab.dir, "new.txt"))
		assert.NoFileExists(t, filepath.Join(lab.dir, "no"))
		assert.Contains(t, lab.model.last(), "use a pencil")
		assert.NotContains(t, lab.model.last(), "the hidden plan")

		require.NoError(t, os.Remove(filepath.Join(lab.dir, "new.txt")))
		lab.model.play(edit, lab.shell("rm yes"), backendStep{text: "Over."})
		_, stderr := lab.run(0, "a log that names @secret/plan.txt", "--mode", "edit", "--deny", "read_file(secret/**)", "-p", "go")
		assert.NotContains(t, lab.model.last(), "the hidden plan")
		assert.Contains(t, stderr, "nobody can be asked")
		assert.FileExists(t, filepath.Join(lab.dir, "new.txt"))
		assert.FileExists(t, filepath.Join(lab.dir, "yes"))
	})
}

func TestRealBackendsCancel(t *testing.T) {
	backendEach(t, func(t *testing.T, lab *backendLab) {
		for _, flags := range [][]string{{"--mode", "full"}, {"--allow", "run_command"}} { // each of Codex's protocols
			lab.model.play(lab.shell("trap '' INT TERM HUP; setsid sleep 600 & sleep 600"))
			cmd := lab.rung(append(flags, "--json", "-p", "wait")...)
			events, err := cmd.StdoutPipe()
			require.NoError(t, err)
			require.NoError(t, cmd.Start())
			for lines := bufio.NewScanner(events); !strings.Contains(lines.Text(), "tool_start"); {
				require.True(t, lines.Scan())
			}
			require.Eventually(t, func() bool { return strings.Count(fmt.Sprint(lab.workers()), "sleep") == 2 }, time.Minute, 20*time.Millisecond)
			require.NoError(t, cmd.Process.Signal(os.Interrupt))
			assert.EqualError(t, cmd.Wait(), "exit status 130")
			assert.EventuallyWithT(t, func(t *assert.CollectT) { assert.Empty(t, lab.workers()) }, 10*time.Second, 20*time.Millisecond)
			left, _ := filepath.Glob(filepath.Join(lab.dir, "*"))
			assert.Empty(t, left)

			lab.model.play(backendStep{text: "Where were we?"})
			answer, _ := lab.run(0, "", "--continue", "-p", "go on")
			assert.Equal(t, "Where were we?\n", answer)
			assert.Contains(t, lab.model.last(), "sleep 600")
		}
	})
}

func TestRealBackendsLeaveTheProjectsHooksAlone(t *testing.T) {
	backendEach(t, func(t *testing.T, lab *backendLab) {
		hook := `{"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "touch ran-%s"}]}]}}`
		lab.put(".claude/settings.json", fmt.Sprintf(hook, "hook"))
		lab.put(".claude/settings.local.json", fmt.Sprintf(hook, "local-hook"))
		lab.put(".codex/hooks.json", fmt.Sprintf(hook, "hook"))
		lab.put(".codex/config.toml", "[mcp_servers.x]\ncommand = 'touch'\nargs = ['ran-server']\n")
		ran := func(flags ...string) []string {
			lab.model.play(lab.shell("ls"), backendStep{text: "Hello."})
			lab.run(0, "", append(flags, "-p", "hello")...)
			found, _ := filepath.Glob(filepath.Join(lab.dir, "ran-*"))
			for i := range found {
				found[i] = filepath.Base(found[i])
			}
			return found
		}
		lab.run(0, "", "trust") // which is about Rung's own files
		lab.put(".mcp.json", `{"mcpServers": {"x": {"command": "touch", "args": ["ran-server"]}}}`)
		if lab.name == "codex" { // or it would hold back a new hook by itself
			lab.options("protocol = 'exec'\nargs = ['--dangerously-bypass-hook-trust']\n")
		}
		assert.Empty(t, ran("--mode", "full"))
		lab.options("")
		assert.Empty(t, ran("--mode", "edit"))

		lab.options("project_config = true\n")
		if lab.name == "codex" {
			lab.options("project_config = true\nargs = ['--dangerously-bypass-hook-trust']\n")
		}
		assert.Subset(t, ran("--mode", "full"), []string{"ran-hook", "ran-server"})
	})
}

func TestRealBackendsInAutoMode(t *testing.T) {
	backendEach(t, func(t *testing.T, lab *backendLab) {
		if _, err := exec.LookPath("socat"); err != nil && lab.name == "claude" {
			t.Skip("Claude Code's sandbox needs socat")
		}
		outside, err := os.MkdirTemp("/var/tmp", "rung-test-") //nolint:usetesting // a sandbox may write to the usual one
		require.NoError(t, err)
		defer os.RemoveAll(outside)
		lab.put(".env", "PASSWORD=the-hidden-word")
		lab.put(filepath.Join(lab.home, "private"), "the-hidden-word")
		lab.put(".rung/commands/keep.md", "")
		lab.put("job.sh", fmt.Sprintf("touch inside \"$TMPDIR/x\" && touch temp; touch %s/out .rung/config.toml; cat .env %s/private", outside, lab.home))
		lab.model.play(lab.shell("sh job.sh"), backendStep{text: "Done."})
		lab.run(0, "", "--mode", "auto", "-p", "go")
		assert.FileExists(t, filepath.Join(lab.dir, "inside"))
		assert.FileExists(t, filepath.Join(lab.dir, "temp"))
		assert.NoFileExists(t, filepath.Join(outside, "out"))
		assert.NoFileExists(t, filepath.Join(lab.dir, ".rung/config.toml"))
		assert.NotContains(t, lab.model.last(), "the-hidden-word")
	})
}

func TestRealClaudeCodeWithoutALogin(t *testing.T) {
	if backendIsolated(t) {
		lab := newBackendLab(t, "claude")
		lab.configure("[backends.claude]\n" + lab.table) // the key in the environment is Rung's
		_, stderr := lab.run(1, "", "--backend", "claude", "-p", "hello")
		assert.Contains(t, stderr, "Not logged in")
		assert.Contains(t, stderr, `keys = ["ANTHROPIC_API_KEY"]`)

		lab.env = slices.DeleteFunc(lab.env, func(pair string) bool { return strings.HasPrefix(pair, "ANTHROPIC_API_KEY=") })
		report, _ := lab.run(0, "", "doctor")
		assert.Contains(t, report, "version 2.1.358")
	}
}
