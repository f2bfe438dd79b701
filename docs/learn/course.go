package main

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A course is the repository's exercises, in order.
type course struct {
	screen
	root      string
	cwd       string
	exercises []exercise
}

type exercise struct {
	id              string // such as "2.3"
	chapter, number int
	title           string
	minutes         int
	dir             string   // absolute
	shown           string   // dir, as seen from the root
	files           []string // the learner's, relative to dir
}

// openCourse finds the repository at or above dir.
func openCourse(dir string, out screen) (*course, error) {
	cwd, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	c := &course{screen: out, root: cwd, cwd: cwd}
	for !exists(filepath.Join(c.root, "docs", "learn")) {
		if c.root == filepath.Dir(c.root) {
			return nil, fmt.Errorf("%s is not inside the course; change to the folder that you cloned", cwd)
		}
		c.root = filepath.Dir(c.root)
	}
	starters, err := fs.Glob(os.DirFS(c.root), "ch[0-9]*/exercises/[0-9]*/.answers/starter")
	if err != nil {
		return nil, err
	}
	for _, starter := range starters {
		c.exercises = append(c.exercises, readExercise(c.root, path.Dir(path.Dir(starter))))
	}
	slices.SortFunc(c.exercises, func(a, b exercise) int { return cmp.Or(a.chapter-b.chapter, a.number-b.number) })
	return c, nil
}

// readExercise tolerates a bad README, which verify reports, so that one exercise cannot stop the rest.
func readExercise(root, shown string) exercise {
	e := exercise{shown: shown, dir: filepath.Join(root, shown)}
	readme := readText(filepath.Join(e.dir, "README.md"))
	e.chapter, _ = strconv.Atoi(submatch(`^ch(\d+)`, shown))
	e.number, _ = strconv.Atoi(submatch(`^(\d+)`, path.Base(shown)))
	e.minutes, _ = strconv.Atoi(submatch(`(?m)^About (\d+) minutes`, readme))
	e.id, e.title = fmt.Sprintf("%d.%d", e.chapter, e.number), submatch(`^# (.+)`, readme)
	e.files = filesIn(e.answer("starter"))
	return e
}

func (e exercise) answer(name string) string { return filepath.Join(e.dir, ".answers", name) }

func (e exercise) untouched() bool { return e.digest(e.dir) == e.digest(e.answer("starter")) }

// digest identifies what the learner's files hold in dir.
func (e exercise) digest(dir string) string {
	sum := sha256.New()
	for _, name := range e.files {
		fmt.Fprintf(sum, "%q", readText(filepath.Join(dir, name)))
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}

// here spells a path below the root as the learner would type it, from where they stand.
func (c *course) here(name string) string {
	relative, _ := filepath.Rel(c.cwd, filepath.Join(c.root, name)) // cwd is at or below root
	return filepath.ToSlash(relative)
}

// self is the command that starts this program again.
func (c *course) self() string {
	if os.Args[0] == "learn" { // it has been installed
		return "learn"
	}
	dir := c.here("docs/learn")
	if !strings.HasPrefix(dir, ".") {
		dir = "./" + dir
	}
	return "go run " + dir
}

// find takes an id, or the name or path of an exercise's folder.
func (c *course) find(id string) (exercise, error) {
	var ids []string
	for _, e := range c.exercises {
		if id == e.id || filepath.Base(id) == path.Base(e.shown) {
			return e, nil
		}
		ids = append(ids, e.id)
	}
	return exercise{}, fmt.Errorf("there is no exercise %q; choose from %s", id, strings.Join(ids, " "))
}

func submatch(pattern, text string) string {
	if match := regexp.MustCompile(pattern).FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return ""
}
