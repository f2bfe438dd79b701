package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
)

const hiddenTest = `package stats

import "testing"

func NAME(t *testing.T) {
	for want, values := range map[float64][]float64{
		7: {7}, 15: {20, 10}, 8: {90, -2, 8}, 6.5: {9, 100, 4, 0}, 3: {3, 9, 1, 3, 0}, -4: {-3, 50, -9, -5, 2, -70},
	} {
		if got := Median(values); got != want {
			t.Errorf("Median(%v) = %v, want %v", values, got, want)
		}
	}
}
`

// Judge says whether Median is right in the folder work, which it does not change.
// An error means that there is no verdict.
func Judge(ctx context.Context, work string) (Verdict, error) {
	contents, err := sources(work)
	if err != nil {
		return Verdict{}, err
	}
	name := fmt.Sprint("TestHidden", rand.Uint64()) // so that its PASS line cannot be forged
	contents["hidden_test.go"] = []byte(strings.Replace(hiddenTest, "NAME", name, 1))
	contents["go.mod"] = []byte("module stats\n\ngo 1.26\n")

	dir, err := os.MkdirTemp("", "judge-")
	if err != nil {
		return Verdict{}, err
	}
	defer os.RemoveAll(dir)
	for file, content := range contents {
		if err := os.WriteFile(filepath.Join(dir, file), content, 0o600); err != nil {
			return Verdict{}, err
		}
	}
	output, ok, err := GoTest(ctx, dir, "-v")
	switch {
	case err != nil:
		return Verdict{}, err
	case !ok:
		return Verdict{Why: output}, nil
	case !strings.Contains(output, "--- PASS: "+name):
		return Verdict{Why: "The test program ended before the hidden test did."}, nil
	}
	return Verdict{Passed: true}, nil
}

// sources returns the folder's Go files, without its tests.
func sources(dir string) (map[string][]byte, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	contents := map[string][]byte{}
	for _, entry := range entries {
		name := entry.Name()
		if !entry.Type().IsRegular() || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			continue
		}
		if contents[name], err = os.ReadFile(filepath.Join(dir, name)); err != nil {
			return nil, err
		}
	}
	return contents, nil
}
