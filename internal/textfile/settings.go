package textfile

import (
	"bytes"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxSettings is the limit on a settings file, in bytes.
const MaxSettings = 1 << 20

// ReadSettings returns a settings file as UTF-8 with LF line endings, whether it
// was saved with a byte order mark, as UTF-16, or with CRLF or CR. Unlike [Read]
// it follows links, as to a folder of dotfiles.
func ReadSettings(path string) (string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	if !info.Mode().IsRegular() {
		return "", &NotAFileError{path}
	}
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, MaxSettings+1))
	if err != nil {
		return "", err
	}
	if len(data) > MaxSettings {
		return "", fmt.Errorf("%s is over the limit of 1 MiB for a settings file; move what is not a setting elsewhere", path)
	}

	// UTF-16 with no mark gives itself away by the zero in its first character.
	var fallback transform.Transformer = transform.Nop
	switch bytes.IndexByte(data[:min(len(data), 2)], 0) {
	case 0:
		fallback = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewDecoder()
	case 1:
		fallback = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewDecoder()
	}
	data, _, err = transform.Bytes(unicode.BOMOverride(fallback), data)
	if err != nil {
		return "", fmt.Errorf("%s cannot be decoded; save it as UTF-8", path)
	}
	return toLF(string(data)), nil
}

// A NotAFileError reports a folder or a device where a file was expected.
// Python projects often have a folder named .env.
type NotAFileError struct{ Path string }

func (e *NotAFileError) Error() string { return e.Path + " is not a regular file" }
