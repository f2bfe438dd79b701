package files

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"runtime"
	"sync"
)

const (
	maxSearchers = 4  // more would only wait for the walk
	maxWaiting   = 64 // files that are open and not yet listed
)

// A crew searches several files at once, and lists their matches in the order
// that the files were added, so that the same search gives the same result.
type crew struct {
	out     *listing
	todo    chan *haystack
	waiting []*haystack // oldest first
	cancel  context.CancelFunc
	members sync.WaitGroup
}

// A haystack is one file to search.
type haystack struct {
	file    *source
	shown   string
	matches []string
	done    chan struct{} // closed when matches is complete
}

func newCrew(ctx context.Context, newSearcher func() *searcher, out *listing) *crew {
	c := &crew{out: out, todo: make(chan *haystack, maxWaiting)}
	ctx, c.cancel = context.WithCancel(ctx)
	for range min(runtime.GOMAXPROCS(0), maxSearchers) {
		c.members.Go(func() {
			s, raw := newSearcher(), bufio.NewReaderSize(nil, sniffSize)
			for h := range c.todo {
				h.search(ctx, s, raw)
			}
		})
	}
	return c
}

// add takes over file, and closes it.
func (c *crew) add(file *source, shown string) {
	h := &haystack{file: file, shown: shown, done: make(chan struct{})}
	c.todo <- h
	if c.waiting = append(c.waiting, h); len(c.waiting) == maxWaiting {
		c.list(maxWaiting / 2)
	}
}

// finish lists the matches in all the files that were added.
func (c *crew) finish() { c.list(len(c.waiting)) }

// list waits for the n oldest files, or until the listing is full.
func (c *crew) list(n int) {
	for _, h := range c.waiting[:n] {
		if c.out.full {
			break
		}
		<-h.done
		for _, match := range h.matches {
			c.out.add(match)
		}
	}
	c.waiting = c.waiting[n:]
}

// dismiss returns when every file is closed.
func (c *crew) dismiss() {
	c.cancel()
	close(c.todo)
	c.members.Wait()
}

func (h *haystack) search(ctx context.Context, s *searcher, raw *bufio.Reader) {
	defer close(h.done)
	defer h.file.Close()
	// Knowing the end spares the reads that would find it.
	if raw.Reset(h.file); h.file.size > 0 {
		raw.Reset(io.LimitReader(h.file, h.file.size))
	}
	head, _ := raw.Peek(sniffSize)
	if enc := sniff(head); enc != binary {
		s.search(ctx, enc.reader(raw), func(line int, text string) bool {
			h.matches = append(h.matches, fmt.Sprintf("%s:%d:%s", h.shown, line, text))
			return len(h.matches) <= maxMatches // one too many tells the listing that there are more
		})
	}
}
