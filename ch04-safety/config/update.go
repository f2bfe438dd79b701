package config

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/gofrs/flock"
	"github.com/pelletier/go-toml/v2"

	"github.com/rung/rung/internal/dotenv"
)

const (
	lockWait = 10 * time.Second
	pause    = 5 * time.Millisecond
)

// update rewrites a private TOML file that only Rung writes.
func update(path string, change func(*document) (any, error)) error {
	return locked(path, func(ctx context.Context) error {
		d, err := readDocument(path, path)
		if err != nil {
			return err
		}
		content, err := change(d)
		if err != nil {
			return err
		}
		data, err := toml.Marshal(content)
		if err != nil {
			return err
		}
		return replace(ctx, path, data, nil)
	})
}

// locked keeps two processes from losing each other's change to a file.
func locked(path string, save func(context.Context) error) (err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("cannot save: %w", err)
		}
	}()
	if !filepath.IsAbs(path) {
		return errors.New("the folders did not come from Locate or Load")
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), lockWait)
	defer cancel()
	lock := flock.New(filepath.Join(filepath.Dir(path), ".lock"))
	if _, err := lock.TryLockContext(ctx, pause); err != nil {
		return fmt.Errorf("locking %s: %w", lock.Path(), err)
	}
	defer lock.Close()
	return save(ctx)
}

// replace renames a whole file into place, which lets readers do without the
// lock. If there is an approve, it sees the file first.
func replace(ctx context.Context, path string, data []byte, approve func(staged string) error) error {
	if len(data) > dotenv.MaxSize {
		return fmt.Errorf("%s would pass the limit of 1 MiB for a settings file", path)
	}
	f, err := os.CreateTemp(filepath.Dir(path), ".saving-*") // with mode 0600
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(f.Name()) }() // gone already, if all went well
	_, err = f.Write(data)
	if err = errors.Join(err, f.Sync(), f.Close()); err == nil && approve != nil {
		err = approve(f.Name())
	}
	if err != nil {
		return err
	}
	for {
		// Windows refuses while another process is reading the old file.
		if err := os.Rename(f.Name(), path); err == nil || runtime.GOOS != "windows" || ctx.Err() != nil {
			return err
		}
		time.Sleep(pause)
	}
}

// followLinks returns the file that a path stands for, which need not exist.
// A rename onto the link itself would cut it from the user's dotfiles.
func followLinks(path string) (string, error) {
	file, err := filepath.EvalSymlinks(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return file, err
	}
	dir, err := filepath.EvalSymlinks(filepath.Dir(path))
	if err != nil {
		return "", err
	}
	switch target, notLink := os.Readlink(path); {
	case notLink != nil:
		return path, nil
	case filepath.IsAbs(target):
		return followLinks(target)
	default:
		return followLinks(filepath.Join(dir, target))
	}
}
