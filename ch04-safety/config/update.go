package config

import (
	"context"
	"errors"
	"fmt"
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

// update rewrites a private TOML file. The lock keeps two processes from
// losing each other's change, and the rename lets readers do without it.
func update(path string, change func(*document) (any, error)) (err error) {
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
	if len(data) > dotenv.MaxSize {
		return fmt.Errorf("%s would pass the limit of 1 MiB for a settings file", path)
	}
	return replace(ctx, path, data)
}

func replace(ctx context.Context, path string, data []byte) error {
	f, err := os.CreateTemp(filepath.Dir(path), ".saving-*") // with mode 0600
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(f.Name()) }() // gone already, if all went well
	_, err = f.Write(data)
	if err := errors.Join(err, f.Sync(), f.Close()); err != nil {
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
