package checkpoint

import (
	"context"
	"errors"
)

// ErrNothing is returned when there is no turn to undo, or no undo to redo.
var ErrNothing = errors.New("there is nothing to take back in this workspace")

// Undo takes back the workspace's last turn that changed files. Called again,
// it goes further back. If an undo was cut short, it finishes that one instead.
// With an error, the report still says what was done.
func (k *Keeper) Undo(ctx context.Context) (report Report, err error) {
	err = k.alone(ctx, func(w *workspace) error {
		u, err := w.nextUndo()
		if err != nil {
			return err
		}
		return w.undo(ctx, u, &report)
	})
	return report, err
}

// Redo takes back the workspace's last Undo or Rewind.
func (k *Keeper) Redo(ctx context.Context) (report Report, err error) {
	err = k.alone(ctx, func(w *workspace) error {
		u, err := w.lastUndo()
		if err != nil {
			return err
		}
		report.Redo = true
		// An undo is recorded as a turn is, so it is taken back as one.
		moves, err := w.plan(ctx, u, []int64{u.id}, &report)
		if err != nil {
			return err
		}
		if err := w.recordUndo(u, nil); err != nil {
			return err
		}
		if err := w.apply(ctx, moves, &report); err != nil {
			return errors.Join(err, errors.New("redo again to finish"))
		}
		return w.recordRedone(u)
	})
	return report, err
}

func (w *workspace) undo(ctx context.Context, u *undo, report *Report) error {
	moves, err := w.plan(ctx, u, u.turns, report)
	if err != nil {
		return err
	}
	// Write down what is about to happen, so that it can be finished or redone.
	if err := w.recordUndo(u, moves); err != nil {
		return err
	}
	err = w.apply(ctx, moves, report)
	if err != nil && (!u.half || ctx.Err() != nil) {
		return errors.Join(err, errors.New("undo again to finish"))
	}
	// A file that has failed twice must not bar the way to older turns.
	return errors.Join(err, w.recordUndone(u))
}
