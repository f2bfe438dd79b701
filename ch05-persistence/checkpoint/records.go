package checkpoint

import (
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"
)

// A call has begun, and its end is not yet recorded.
type call struct {
	id       int64
	turn     Turn
	time     int64 // when it began, in Unix nanoseconds
	snapshot digest
	before   *entry
	pulse    pulse
	turnID   int64 // set at the end, if it changed anything
}

// An undo takes back one turn, or several for a rewind. It has a row among the
// turns, whose kind is 'half' while files are being changed, and then 'undo'.
type undo struct {
	id      int64 // 0 until it is recorded
	session string
	turns   []int64 // oldest first
	half    bool    // it was cut short
}

func (w *workspace) recordBegin(c *call) error {
	err := w.store.write(func(t *transaction) {
		c.id, c.snapshot = t.tick(), c.before.listing
		t.exec("INSERT INTO calls VALUES (?, ?, ?, ?, ?, ?)",
			c.id, w.dir, c.turn.Session, c.turn.Prompt, time.Now().UnixNano(), c.snapshot[:])
		w.recordLatest(t, c.before, c.id)
		if t.err == nil { // before the commit, or another process would take the call for dead
			c.pulse, t.err = startPulse(w.store.pulsePath(c.id))
		}
	})
	if err != nil && c.pulse.stop != nil {
		c.pulse.stop()
	}
	return err
}

func (w *workspace) recordEnd(c *call, after *entry, changes []change) error {
	err := w.store.write(func(t *transaction) {
		if t.number("DELETE FROM calls WHERE id = ? AND snapshot = ? RETURNING id", c.id, c.snapshot[:]) == 0 {
			return // another process has ended it
		}
		now := t.tick()
		w.recordLatest(t, after, now)
		if c.turn.Session != "" && len(changes) > 0 {
			c.turnID = t.number(`UPDATE turns SET at = ? WHERE id = (SELECT max(id) FROM turns WHERE dir = ?
				AND session = ? AND prompt = ? AND kind = 'turn' AND undone_by IS NULL) RETURNING id`, now, w.dir, c.turn.Session, c.turn.Prompt)
		}
		if c.turnID == 0 {
			if !slices.ContainsFunc(changes, change.matters) {
				return
			}
			c.turnID = now
			t.exec("INSERT INTO turns VALUES (?, ?, ?, ?, ?, 'turn', NULL)", now, w.dir, c.turn.Session, c.turn.Prompt, now)
		}
		for _, ch := range changes {
			ch.began, ch.ended = c.id, now
			t.addChange(c.turnID, ch)
		}
	})
	if err == nil {
		c.pulse.stop()
		_ = os.Remove(c.pulse.path) // it is empty, and nothing refers to it
	}
	return err
}

func (t *transaction) addChange(turn int64, c change) {
	t.repeat("INSERT INTO changes VALUES (?, ?, ?, ?, ?, ?, ?)",
		turn, c.began, c.ended, []byte(c.path), c.before.append(nil), c.after.append(nil), c.doubt)
}

func (w *workspace) recordLatest(t *transaction, snapshot *entry, at int64) {
	if snapshot.kid(".") != nil {
		w.latest = snapshot
		t.exec("INSERT OR REPLACE INTO workspaces VALUES (?, ?, ?)", w.dir, snapshot.listing[:], at)
	}
}

// loadLatest trusts the copy in memory only if the store still refers to it.
// If not, its blobs may have been pruned.
func (w *workspace) loadLatest() (*entry, error) {
	sums, err := all(w.store, oneColumn[storedDigest], "SELECT snapshot FROM workspaces WHERE dir = ?", w.dir)
	if err != nil || len(sums) == 0 {
		return nil, err
	}
	if w.latest != nil && w.latest.listing == sums[0] {
		return w.latest, nil
	}
	latest, err := w.store.load(sums[0])
	if errors.Is(err, errDamaged) {
		return nil, nil // it only saves time
	}
	return latest, err
}

func (w *workspace) openCalls() ([]*call, error) {
	return all(w.store, func(p **call) []any {
		c := new(call)
		*p = c
		return []any{&c.id, &c.turn.Session, &c.turn.Prompt, &c.time, (*storedDigest)(&c.snapshot)}
	}, "SELECT id, session, prompt, time, snapshot FROM calls WHERE dir = ? ORDER BY id", w.dir)
}

// changesOf returns the turns' changes to each path, in the order that their calls began.
func (w *workspace) changesOf(turns []int64) (map[string][]change, error) {
	byPath := map[string][]change{}
	for _, turn := range turns {
		changes, err := w.store.changesIn(turn)
		if err != nil {
			return nil, err
		}
		for _, c := range changes {
			if c.before.covered() && c.after.covered() && (!filepath.IsLocal(c.path) || path.Clean(c.path) != c.path) {
				return nil, errDamaged
			}
			byPath[c.path] = append(byPath[c.path], c)
		}
	}
	return byPath, nil
}

func (s *store) changesIn(turn int64) ([]change, error) {
	return all(s, func(c *change) []any { return []any{&c.path, &c.before, &c.after, &c.doubt, &c.began, &c.ended} },
		"SELECT path, old, new, doubt, began, ended FROM changes WHERE turn = ? ORDER BY began", turn)
}

// undos turns rows into undos. A turn gives one that is yet to be recorded.
func (w *workspace) undos(where string, args ...any) ([]*undo, error) {
	type row struct {
		id            int64
		session, kind string
	}
	rows, err := all(w.store, func(r *row) []any { return []any{&r.id, &r.session, &r.kind} },
		"SELECT id, session, kind FROM turns WHERE dir = ? AND undone_by IS NULL AND "+where, append([]any{w.dir}, args...)...)
	var undos []*undo
	for _, r := range rows {
		u := &undo{session: r.session, turns: []int64{r.id}, half: r.kind == "half"}
		if r.kind != "turn" {
			u.id = r.id
			if u.turns, err = all(w.store, oneColumn[int64], "SELECT id FROM turns WHERE undone_by = ? ORDER BY id", r.id); err != nil {
				return nil, err
			}
		}
		undos = append(undos, u)
	}
	return undos, err
}

func first(undos []*undo, err error) (*undo, error) {
	if err != nil {
		return nil, err
	}
	if len(undos) == 0 {
		return nil, ErrNothing
	}
	return undos[0], nil
}

func (w *workspace) nextUndo() (*undo, error) {
	return first(w.undos("kind != 'undo' ORDER BY at DESC LIMIT 1"))
}

func (w *workspace) lastUndo() (*undo, error) {
	return first(w.undos("kind != 'turn' ORDER BY at DESC LIMIT 1"))
}

// undosFrom returns the session's undos that were cut short, then one for its remaining turns.
func (w *workspace) undosFrom(from Turn) ([]*undo, error) {
	undos, err := w.undos(`kind = 'half' AND id IN (SELECT undone_by FROM turns WHERE session = ? AND prompt >= ?)
		ORDER BY at DESC`, from.Session, from.Prompt)
	if err != nil {
		return nil, err
	}
	turns, err := all(w.store, oneColumn[int64], `SELECT id FROM turns WHERE dir = ? AND session = ? AND prompt >= ?
		AND kind = 'turn' AND undone_by IS NULL ORDER BY id`, w.dir, from.Session, from.Prompt)
	if len(turns) > 0 {
		undos = append(undos, &undo{session: from.Session, turns: turns})
	}
	return undos, err
}

// recordUndo marks u as under way, and is on the disk when it returns.
func (w *workspace) recordUndo(u *undo, moves []move) error {
	err := w.store.write(func(t *transaction) {
		now := t.tick()
		if u.id == 0 {
			u.id = now
			t.exec("INSERT INTO turns VALUES (?, ?, ?, 0, 0, '', NULL)", u.id, w.dir, u.session)
		}
		t.exec("UPDATE turns SET kind = 'half', at = ? WHERE id = ?", now, u.id)
		for _, turn := range u.turns {
			t.repeat("UPDATE turns SET undone_by = ? WHERE id = ?", u.id, turn)
		}
		for _, m := range moves {
			t.addChange(u.id, change{path: m.path, before: m.from, after: m.to, began: now, ended: now})
		}
	})
	if err == nil {
		_, err = w.store.db.Exec("PRAGMA wal_checkpoint")
	}
	return err
}

func (w *workspace) recordUndone(u *undo) error {
	return w.store.write(func(t *transaction) { t.exec("UPDATE turns SET kind = 'undo' WHERE id = ?", u.id) })
}

// recordRedone makes u's turns the newest, so that the next undo takes them back.
func (w *workspace) recordRedone(u *undo) error {
	return w.store.write(func(t *transaction) {
		for _, turn := range u.turns {
			t.repeat("UPDATE turns SET undone_by = NULL, at = ? WHERE id = ?", t.tick(), turn)
		}
		t.exec("DELETE FROM turns WHERE id = ?", u.id)
	})
}

func (w *workspace) expired(from Turn) (expired bool, err error) {
	err = w.store.db.QueryRow("SELECT EXISTS (SELECT 1 FROM expired WHERE dir = ? AND session = ? AND prompt >= ?)",
		w.dir, from.Session, from.Prompt).Scan(&expired)
	return expired, err
}
