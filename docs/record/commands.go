package main

import (
	_ "embed"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

//go:embed settings.toml
var sampleSettings []byte

// programs is a folder with each chapter's agent in it, and the finished one.
type programs string

func build(dir string) (programs, error) {
	chapters, _ := filepath.Glob("./ch0*") // the pattern is valid
	args := []string{"build", "-ldflags=-s -w", "-o", dir + string(filepath.Separator), "./final/cmd/rung"}
	for _, chapter := range chapters {
		args = append(args, "./"+chapter)
	}
	_, err := output(exec.Command("go", args...))
	return programs(dir), err
}

func (p programs) command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(string(p), name), args...)
	cmd.Dir, cmd.Env = string(p), []string{"RUNG_HOME=" + filepath.Join(string(p), "home"), "SystemRoot=" + os.Getenv("SystemRoot")}
	return cmd
}

// commandFacts lists the commands, flags and settings, as the programs tell of them.
func (p programs) commandFacts() ([]string, error) {
	facts, err := p.flagsUnder(nil)
	if err != nil {
		return nil, err
	}
	chapters, _ := filepath.Glob("ch0*") // the pattern is valid
	for _, chapter := range chapters {
		help, err := p.command(chapter, "-h").CombinedOutput()
		if err != nil {
			return nil, err
		}
		for _, m := range regexp.MustCompile(`(?m)^  (-[\w-]+)( \w)?`).FindAllStringSubmatch(string(help), -1) {
			facts = append(facts, flagFact(chapter, m[1], m[2]))
		}
	}
	home := filepath.Join(string(p), "full-home")
	if err := errors.Join(os.Mkdir(home, 0o700), os.WriteFile(filepath.Join(home, "config.toml"), sampleSettings, 0o600)); err != nil {
		return nil, err
	}
	config := p.command("rung", "config", "--json")
	config.Env = append(config.Env, "RUNG_HOME="+home)
	listing, err := output(config)
	if err != nil {
		return nil, err
	}
	var settings []struct{ Name string }
	err = json.Unmarshal([]byte(listing), &settings)
	for _, setting := range settings {
		facts = append(facts, "setting "+setting.Name)
	}
	return facts, err
}

func (p programs) flagsUnder(path []string) ([]string, error) {
	help, err := output(p.command("rung", append(path, "--help")...))
	if err != nil {
		return nil, err
	}
	name := strings.Join(append([]string{"rung"}, path...), " ")
	facts := []string{name}
	_, usage, _ := strings.Cut(help, "Usage:")
	for _, m := range regexp.MustCompile(`(?m)^  (?:(-\w), |    )(--[\w-]+)( \S)?`).FindAllStringSubmatch(usage, -1) {
		for _, flag := range m[1:3] {
			if flag != "" && flag != "-h" && flag != "--help" {
				facts = append(facts, flagFact(name, flag, m[3]))
			}
		}
	}
	_, commands, _ := strings.Cut(help, "Available Commands:\n")
	commands, _, _ = strings.Cut(commands, "\n\n")
	for line := range strings.Lines(commands) {
		more, err := p.flagsUnder(append(path[:len(path):len(path)], strings.Fields(line)[0]))
		if err != nil {
			return nil, err
		}
		facts = append(facts, more...)
	}
	return facts, nil
}

func flagFact(command, flag, value string) string {
	if value != "" {
		flag += " VALUE"
	}
	return command + " " + flag
}
