package config

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
)

const projectConfig = ".rung/config.toml"

// A project is the workspace's own settings, as they were when they were read.
type project struct {
	folders Folders
	layers  layers
	digests map[string]string // by file
}

// watch ties trust to a file's content. An empty file counts as none, so a
// new kind of file revokes the trust of no project that lacks it.
func (p *project) watch(file, content string) {
	if content != "" {
		p.digests[file] = fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(content)))
	}
}

// A TrustError reports settings of the project that wait for the user's trust.
type TrustError struct {
	// Values are all that trust would let in. Show them when asking.
	Values []Value

	message string
	project *project
}

func (e *TrustError) Error() string { return e.message }

// Trust trusts the project as it was when e was made. If it has changed while
// the user was making up their mind, the next [Load] asks again.
func (e *TrustError) Trust() error { return e.project.trust() }

// Trust trusts the workspace's settings as they are now, until they change.
// It returns those that a project cannot always set without trust.
func (f Folders) Trust() ([]Value, error) {
	ls, p, err := readLayers(Input{}, f)
	if err != nil {
		return nil, err
	}
	for _, l := range p.layers {
		l.untrusted = true
	}
	return p.sensitive(new(Settings).apply(ls)), p.trust()
}

func (p *project) trust() error {
	return p.folders.updateWorkspace(func(w *workspaceFile) { w.Trusted = p.digests })
}

func (p *project) refuse(culprit entry, why string, ignored []entry) error {
	message := culprit.source.remark("") + why + ". If you trust this project, run `rung trust`; if not, remove the setting"
	return &TrustError{Values: p.sensitive(ignored), message: message, project: p}
}

func (p *project) ignore(ignored []entry) *TrustError {
	if len(ignored) == 0 {
		return nil
	}
	var settings []string
	for _, e := range ignored {
		if !slices.Contains(settings, e.setting.name) {
			settings = append(settings, e.setting.name)
		}
	}
	message := fmt.Sprintf("%s: ignoring %s until you trust this project; read the file, then run `rung trust`",
		ignored[0].source.position(), strings.Join(settings, ", "))
	return &TrustError{Values: p.sensitive(ignored), message: message, project: p}
}

// sensitive lists what was ignored, and all that could steer a request.
func (p *project) sensitive(ignored []entry) []Value {
	var values []Value
	for _, e := range ignored {
		values = append(values, e.listed())
	}
	for _, l := range p.layers {
		for _, e := range l.entries {
			if slices.Contains([]string{"provider", "base_url", "key_variable", "api", "headers", "extra"}, e.setting.name) {
				values = append(values, e.listed())
			}
		}
	}
	return values
}
