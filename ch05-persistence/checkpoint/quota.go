package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// rowCost is about what a row takes up besides its data.
const rowCost = 128

// keepQuota prunes the store if it has outgrown the quota.
func (k *Keeper) keepQuota(ctx context.Context, c *call) error {
	if !k.overQuota() {
		return nil
	}
	// If others are using the store, a later call will prune.
	ctx, cancel := context.WithTimeoutCause(ctx, time.Second, errBusy)
	defer cancel()
	err := k.with(ctx, exclusive, func(w *workspace) error {
		dropped, err := w.store.prune(k.config.Quota)
		if err == nil && dropped[c.turnID] {
			return fmt.Errorf("this turn's changes do not fit in the quota of %d MiB", k.config.Quota>>20)
		}
		return err
	})
	if errors.Is(err, errBusy) {
		return nil
	}
	return err
}

func (k *Keeper) overQuota() bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.store == nil {
		return false
	}
	used, err := k.store.used()
	return err == nil && used > k.config.Quota
}

func (s *store) used() (bytes int64, err error) {
	err = s.db.QueryRow(`SELECT (page_count - freelist_count) * page_size
		FROM pragma_page_count, pragma_freelist_count, pragma_page_size`).Scan(&bytes)
	return bytes, err
}

// A holder is a reason to keep blobs: a turn, or else a snapshot.
type holder struct {
	at, turn int64
	snapshot []byte
}

// prune keeps the newest of what fits in three quarters of the quota, so that
// it need not run again soon, and returns the turns that it dropped. A running
// or interrupted call always keeps its snapshot.
func (s *store) prune(quota int64) (dropped map[int64]bool, err error) {
	m, err := s.newMarker()
	if err != nil {
		return nil, err
	}
	used, err := s.used()
	if err != nil || used <= quota {
		return nil, err
	}
	// Pages are never quite full, so count in the same measure as the marker does.
	room := int64(0.75 * float64(quota) * float64(m.total) / float64(used))
	holders, err := all(s, func(h *holder) []any { return []any{&h.at, &h.turn, &h.snapshot} }, `
		SELECT (SELECT now + 1 FROM clock) AS at, 0 AS turn, snapshot FROM calls UNION ALL
		SELECT at, 0, snapshot FROM workspaces UNION ALL
		SELECT at, id, NULL FROM turns ORDER BY at DESC, turn DESC`)
	if err != nil {
		return nil, err
	}
	cut, dropped := int64(0), map[int64]bool{} // all at or before cut goes
	for _, h := range holders {
		if cut == 0 {
			if err := m.mark(h); err != nil {
				return nil, err
			}
			if m.marked > room && h.at <= m.now {
				cut = h.at
			}
		}
		if cut != 0 && h.turn != 0 {
			dropped[h.turn] = true
		}
	}
	return dropped, s.sweep(m, cut, quota)
}

func (s *store) sweep(m *marker, cut, quota int64) error {
	err := s.write(func(t *transaction) {
		t.exec(`INSERT INTO expired SELECT dir, session, max(prompt) FROM turns
			WHERE at <= ? AND kind = 'turn' AND undone_by IS NULL GROUP BY dir, session
			ON CONFLICT DO UPDATE SET prompt = max(prompt, excluded.prompt)`, cut)
		t.exec("DELETE FROM turns WHERE at <= ?", cut)
		t.exec("DELETE FROM workspaces WHERE at <= ?", cut)
		for _, b := range m.blobs {
			if b.at <= cut {
				t.repeat("DELETE FROM blobs WHERE rowid = ?", b.row)
			}
		}
		// Free pages within the quota will be used again, and moving them is slow.
		if over := t.number("SELECT page_count - ? / page_size FROM pragma_page_count, pragma_page_size", quota); over > 0 {
			t.exec(fmt.Sprintf("PRAGMA incremental_vacuum(%d)", over))
		}
	})
	if err == nil {
		_, err = s.db.Exec("PRAGMA wal_checkpoint(truncate)")
	}
	return err
}

// A marker finds the newest holder of each blob.
type marker struct {
	store         *store
	blobs         map[digest]*markedBlob
	now           int64
	total, marked int64 // bytes
}

type markedBlob struct {
	sum           storedDigest
	row, size, at int64
	entered       bool // as a listing; an empty one has the digest of an empty file
}

func (s *store) newMarker() (*marker, error) {
	m := &marker{store: s, blobs: map[digest]*markedBlob{}}
	if err := s.db.QueryRow("SELECT now, (SELECT count(*) FROM changes) * ? FROM clock", rowCost).Scan(&m.now, &m.total); err != nil {
		return nil, err
	}
	blobs, err := all(s, func(b *markedBlob) []any { return []any{&b.sum, &b.row, &b.size} }, "SELECT sum, rowid, length(data) FROM blobs")
	for i, b := range blobs {
		m.blobs[b.sum] = &blobs[i]
		m.total += b.size + rowCost
	}
	return m, err
}

func (m *marker) mark(h holder) error {
	if h.turn == 0 {
		var sum storedDigest
		if err := sum.Scan(h.snapshot); err != nil {
			return err
		}
		return m.markListing(sum, h.at)
	}
	changes, err := m.store.changesIn(h.turn)
	for _, c := range changes {
		m.marked += rowCost
		m.markBlob(c.before.sum, h.at)
		m.markBlob(c.after.sum, h.at)
	}
	return err
}

func (m *marker) markBlob(sum digest, at int64) *markedBlob {
	b := m.blobs[sum]
	if b != nil && b.at == 0 {
		b.at = at
		m.marked += b.size + rowCost
	}
	return b
}

func (m *marker) markListing(sum digest, at int64) error {
	b := m.markBlob(sum, at)
	if b == nil || b.entered {
		return nil
	}
	b.entered = true
	data, err := m.store.get(sum)
	if err != nil {
		return err
	}
	kids, err := decodeListing(data)
	for _, e := range kids {
		if m.markBlob(e.sum, at); e.kind == folder && err == nil {
			err = m.markListing(e.listing, at)
		}
	}
	return err
}
