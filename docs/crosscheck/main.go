// Crosscheck type-checks the workspace, tests included, as Windows and macOS see it.
//
// go vet would first compile every dependency for each system, which takes
// minutes. This reads the source instead.
package main

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/tools/go/packages"
)

func main() {
	if err := errors.Join(check(".", "work", "windows", "amd64"), check(".", "work", "darwin", "arm64")); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func check(dir, pattern, system, arch string) error {
	loaded, err := packages.Load(&packages.Config{
		Mode: packages.NeedName | packages.NeedTypes | packages.NeedImports | packages.NeedDeps, Tests: true,
		Dir: dir, Env: append(os.Environ(), "GOOS="+system, "GOARCH="+arch, "CGO_ENABLED=0"),
	}, pattern)
	if err != nil {
		return err
	}
	if len(loaded) == 0 {
		return fmt.Errorf("%s matches no package; run this in the repository", pattern)
	}
	var mistakes []error
	seen := map[string]bool{} // a package is checked both with its tests and without
	for p := range packages.Postorder(loaded) {
		for _, mistake := range p.Errors {
			if !seen[mistake.Error()] {
				seen[mistake.Error()] = true
				mistakes = append(mistakes, fmt.Errorf("on %s: %w", system, mistake))
			}
		}
	}
	return errors.Join(mistakes...)
}
