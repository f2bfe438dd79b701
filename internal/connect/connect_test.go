package connect

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func find(t *testing.T, file, env string) (Endpoint, []string, error) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, ".env"), []byte(file), 0o600))
	return Find(dir, strings.Fields(env))
}

func TestFind(t *testing.T) {
	for _, c := range []struct {
		file, env string
		want      Endpoint
	}{
		{"DEEPSEEK_API_KEY=\n", "", Endpoint{}},
		{"DEEPSEEK_API_KEY=k", "RUNG_PROVIDER=practice", Endpoint{}},
		{"\ufeffDEEPSEEK_API_KEY=a$B\r\n", "", Endpoint{"https://api.deepseek.com", "a$B", "deepseek-flash", "DEEPSEEK_API_KEY in .env:1"}},
		{"RUNG_MODEL=a\nRUNG_API_KEY=k", "RUNG_MODEL=b RUNG_BASE_URL=http://h/v1/chat/completions", Endpoint{"http://h/v1", "k", "b", "RUNG_BASE_URL"}},
		{"", "DEEPSEEK_API_KEY=k RUNG_BASE_URL=http://h", Endpoint{"http://h", "", "default", "RUNG_BASE_URL"}},
	} {
		got, _, err := find(t, c.file, c.env)
		require.NoError(t, err)
		assert.Equal(t, c.want, got)
	}
}

func TestMistakesNameTheSettingAndNeverTheKey(t *testing.T) {
	for _, c := range []struct{ file, env, want string }{
		{"\nRUNG_API_KEY=\"sk-secret", "", ".env:2: a quote"},
		{"RUNG_BASE_URL=http://h", "RUNG_API_KEY=sk-secret", "RUNG_BASE_URL in .env:1 would get the key"},
		{"RUNG_BASE_URL=http://h\nRUNG_PROVIDER=deepseek", "DEEPSEEK_API_KEY=sk-secret", "would get the key"},
		{"DEEPSEEK_API_KEY=“sk-secret”", "", "paste it again"},
		{"", "RUNG_API_KEY=sk-secret", "set RUNG_BASE_URL"},
		{"", "RUNG_BASE_URL=localhost:8080", "must look like"},
		{"", "RUNG_PROVIDER=gemini", "before chapter 4"},
	} {
		_, _, err := find(t, c.file, c.env)
		require.ErrorContains(t, err, c.want)
		assert.NotContains(t, err.Error(), "secret")
	}

	_, warnings, err := find(t, "MY-APP=sk-secret", "")
	assert.NoError(t, err)
	assert.Equal(t, []string{`.env:1: "-" is not allowed in a name; the line is skipped`}, warnings)
}
