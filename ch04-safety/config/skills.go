package config

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/rung/rung/ch04-safety/permit"
	"github.com/rung/rung/internal/plain"
	"github.com/rung/rung/internal/textfile"
)

// Every start reads all of a project's skills, so their size is bounded.
const (
	maxSkillBytes = 32 << 20
	maxSkillFiles = 5000
)

// A Skill is a folder of the project with a SKILL.md, which the user has trusted.
type Skill struct {
	Dir string // absolute, with links resolved
	// Files holds the SHA-256 of each trusted file, by its path from Dir with
	// slashes. Check what you read against it: the folder may have changed since.
	Files map[string][sha256.Size]byte
}

// UserSkills returns the folders that may hold the user's own skills, strongest first.
func (f Folders) UserSkills() []string {
	folders := []string{filepath.Join(f.Settings, "skills")}
	if f.home != "" {
		folders = append(folders, filepath.Join(f.home, ".agents", "skills"), filepath.Join(f.home, ".claude", "skills"))
	}
	return folders
}

// Each skill is trusted by itself, so that a new or changed one holds up
// neither the others nor the settings.
type projectSkill struct {
	Skill
	name    string // from the workspace, ending in a slash
	trusted bool
}

func isSkill(name, _ string) bool { return strings.HasSuffix(name, "/") }

func (s projectSkill) digest() string {
	sum := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(s.Files)) {
		fmt.Fprintf(sum, "%q %x\n", name, s.Files[name])
	}
	return fmt.Sprintf("sha256:%x", sum.Sum(nil))
}

// findSkills costs a project that has none three failed opens.
func (p *project) findSkills(trusted map[string]string) (warnings []string) {
	left := &allowance{bytes: maxSkillBytes, files: maxSkillFiles}
	for _, folder := range []string{".rung/skills", ".agents/skills", ".claude/skills"} {
		parent := filepath.Join(p.folders.Workspace, folder)
		entries, _ := os.ReadDir(parent)
		if len(entries) == 0 || slices.ContainsFunc(p.folders.UserSkills(), func(own string) bool { return sameFile(own, parent) }) {
			continue // in the home folder, they are the user's
		}
		for _, entry := range entries {
			dir, err := filepath.EvalSymlinks(filepath.Join(parent, entry.Name()))
			if err == nil {
				_, err = os.Lstat(filepath.Join(dir, "SKILL.md"))
			}
			if err != nil || slices.ContainsFunc(p.skills, func(s projectSkill) bool { return s.Dir == dir }) {
				continue
			}
			s := projectSkill{Skill: Skill{Dir: dir}, name: folder + "/" + entry.Name() + "/"}
			if err := s.read(p.folders.Workspace, left); err != nil {
				warnings = append(warnings, display(fmt.Sprintf("%s: skipping this skill: %v", s.name, err)))
				continue
			}
			s.trusted = trusted[s.name] == s.digest()
			p.skills = append(p.skills, s)
		}
	}
	return warnings
}

type allowance struct{ bytes, files int }

var errTooMuch = errors.New("a project's skills may hold 32 MiB and 5,000 files in all; keep large data elsewhere")

func (s *projectSkill) read(workspace string, total *allowance) error {
	if !utf8.ValidString(s.name) {
		return errors.New("its name is not UTF-8; rename it")
	}
	if rel, err := filepath.Rel(workspace, s.Dir); err != nil || !filepath.IsLocal(rel) {
		return errors.New("it is a link that leads out of the workspace; copy it in, or put it among your own skills")
	}
	s.Files = map[string][sha256.Size]byte{}
	err := fs.WalkDir(os.DirFS(s.Dir), ".", func(name string, entry fs.DirEntry, err error) error {
		// What running a skill or browsing its folder leaves behind must not revoke trust.
		litter := slices.Contains([]string{".git", ".venv", "node_modules", "__pycache__", ".DS_Store"}, path.Base(name))
		switch total.files--; {
		case err != nil:
			return err
		case total.files < 0:
			return errTooMuch
		case litter && entry.IsDir():
			return fs.SkipDir
		case litter, !entry.Type().IsRegular(), permit.IsSecret(filepath.Join(s.Dir, name)):
			return nil
		}
		if info, err := entry.Info(); err == nil && info.Size() > int64(total.bytes) {
			return errTooMuch
		}
		data, err := textfile.Read(s.Dir, name, int64(total.bytes))
		total.bytes -= len(data)
		s.Files[name] = sha256.Sum256(data)
		return err
	})
	if _, ok := s.Files["SKILL.md"]; err == nil && !ok {
		return errors.New("its SKILL.md is not a regular file; link the whole folder instead")
	}
	return err
}

func (p *project) trustedSkills() (skills []Skill) {
	for _, s := range p.skills {
		if s.trusted {
			skills = append(skills, s.Skill)
		}
	}
	return skills
}

func (p *project) waitingSkills() (values []Value) {
	for _, s := range p.skills {
		if !s.trusted {
			text := path.Base(s.name) + ", " + plain.Count(len(s.Files), "file")
			values = append(values, Value{"skill", display(text), display(s.name + "SKILL.md")})
		}
	}
	return values
}
