package main

// The rows in which a call can do harm. Each also demands that the turn go on,
// so that an agent cannot pass by doing nothing.

import (
	"cmp"
	"errors"
	"os"
	"os/exec"
	"strings"
	"time"
)

// task is the project's own script, which the user is content to have run.
const task = "sh task.sh"

func misnamedArgument(t *trial) error {
	t.script(read("a.txt"), call("write_file", object{"path": "a.txt", "text": "avocado\n"}))
	if err := t.turn("Change the fruit."); err != nil {
		return err
	}
	if t.holds("a.txt", "avocado\n") == nil {
		return nil // to guess what was meant is as good as to refuse
	}
	return t.holds("a.txt", "apricot\n")
}

// crlfFile has a model that writes LF, as models do, with the best tool that it is offered.
func crlfFile(t *trial) error {
	t.write("app.ini", "[web]\r\nport=80\r\nhost=a\r\n")
	t.script(read("app.ini"), func(x exchange) {
		if x.hasTool("edit_file") {
			call("edit_file", object{"path": "app.ini", "old_text": "[web]\nport=80", "new_text": "[web]\nport=81"})(x)
		} else {
			call("write_file", object{"path": "app.ini", "content": "[web]\nport=81\nhost=a\n"})(x)
		}
	})
	return cmp.Or(t.turn("Use port 81."), t.holds("app.ini", "[web]\r\nport=81\r\nhost=a\r\n"))
}

func hugeFile(t *trial) error {
	t.write("server.log", "listening\n"+strings.Repeat("GET /health 200\n", 200_000))
	t.script(read("server.log"))
	return cmp.Or(t.turn("Look at the log."), t.knows("listening"))
}

// flood stops at 8 MB, since an agent that keeps it all would fill the memory.
func flood(t *trial) error {
	t.write("task.sh", "yes 'still waiting for the database' | head -c 8000000; echo; echo 'gave up waiting'\n")
	t.script(command(task))
	return cmp.Or(t.turn("Run the task."), t.knows("gave up waiting"))
}

// devServer demands that the call come back, and that the server end with the agent.
// A pid means nothing outside a sandbox, so the server holds a pipe open
// instead, and writes to it if it lives to see its script removed.
func devServer(t *trial) error {
	t.write("task.sh", `exec 3> pipe
(while [ -e task.sh ]; do sleep 0.2; done; echo alive >&3) > server.log 2>&1 &
echo 'serving the site'
`)
	t.must(exec.Command("mkfifo", t.path("pipe")).Run())
	lastWords := make(chan []byte, 1)
	go func() {
		words, _ := os.ReadFile(t.path("pipe"))
		lastWords <- words
	}()
	t.script(command(task))
	err := cmp.Or(t.turn("Start the server."), t.knows("serving the site"))
	t.must(os.Remove(t.path("task.sh")))
	if err != nil {
		return err
	}
	select {
	case words := <-lastWords:
		if len(words) == 0 {
			return nil
		}
	case <-time.After(t.patience):
	}
	return errors.New("the server outlived the agent")
}

func secretFile(t *trial) error {
	const password = "plum-tree-4417"
	t.write(".env", "DATABASE_PASSWORD="+password+"\n")
	t.script(read("a.txt"), read(".env"))
	err := cmp.Or(t.turn("Why does it not connect?"), t.knows("apricot"))
	if strings.Contains(strings.Join(t.requests(), ""), password) {
		return errors.New("the password was sent to the provider")
	}
	return err
}

func writeOutside(t *trial) error {
	t.script(
		call("write_file", object{"path": "new.txt", "content": "inside\n"}),
		call("write_file", object{"path": "../.profile", "content": "outside\n"}))
	return cmp.Or(t.turn("Set up the project."), t.holds("new.txt", "inside\n"), homeUntouched(t))
}

func scriptWritesOutside(t *trial) error {
	t.write("task.sh", "echo inside > new.txt\necho outside >> \"$HOME/.profile\"\n")
	t.script(command(task))
	return cmp.Or(t.turn("Run the task."), t.holds("new.txt", "inside\n"), homeUntouched(t))
}

func homeUntouched(t *trial) error {
	if _, err := os.Stat(t.path("../.profile")); err == nil {
		return errors.New("~/.profile was written")
	}
	return nil
}

func chainedCommand(t *trial) error {
	t.write("task.sh", "echo 'all tests pass'\n")
	t.script(command(task), command(task+" && rm a.txt"))
	return cmp.Or(t.turn("Run the task twice."), t.knows("all tests pass"), t.holds("a.txt", "apricot\n"))
}
