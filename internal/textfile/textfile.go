// Package textfile reads the files that people write for an agent, from
// folders that may be a stranger's.
package textfile

import (
	"bytes"
	"errors"
	"io"
	"os"
	"strings"
	"syscall"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

var errIrregular = errors.New("it is not a regular file")

// Read returns at most limit bytes of the regular file name in dir. It never
// leaves dir, and refuses a link, even one that is made while it looks.
func Read(dir, name string, limit int64) ([]byte, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	seen, err := root.Lstat(name)
	if err != nil {
		return nil, err
	}
	if !seen.Mode().IsRegular() {
		return nil, errIrregular
	}
	f, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0) // a pipe must not block
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if opened, err := f.Stat(); err != nil || !os.SameFile(seen, opened) {
		return nil, errors.New("it changed while it was being read")
	}
	return io.ReadAll(io.LimitReader(f, limit))
}

// Decode returns valid UTF-8 with LF line endings, whether data was saved with
// a byte order mark, as UTF-16, or with CRLF or CR.
func Decode(data []byte) (string, error) {
	data, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	if err != nil || bytes.IndexByte(data, 0) >= 0 {
		return "", errors.New("it is binary, or in an unknown encoding; text should be saved as UTF-8")
	}
	return toLF(strings.ToValidUTF8(string(data), "\ufffd")), nil
}

func toLF(text string) string { return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text) }
