package files

import (
	"fmt"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// A sieve holds back lines that an expression cannot match, at one look-up a
// byte. Package regexp follows all the ways to match afresh at every byte. A sieve
// takes each set of them as a state, and remembers where a byte leads from it.
//
// When in doubt it lets a line pass: at a byte that is not ASCII, or when it
// has met too many states.
type sieve struct {
	program *syntax.Prog
	states  []state
	rows    map[string]int32 // of each state that has been met
	// table has a row for each state, and in it for each byte the start of the
	// next row. The column for a newline is for the end of the line.
	table []int32
}

// A state is the instructions that may run next, and the kind of character before.
type state struct {
	next   []uint32
	before rune
}

const (
	rowSize   = 256
	maxStates = 1000
	edge      = -1 // before the first character, and after the last
)

// What the table holds where it has no row's start.
const (
	unknown = 0 // nothing leads back to the first row
	pass    = -1
	hold    = -2
)

func newSieve(program *syntax.Prog) *sieve {
	s := &sieve{program: program, rows: map[string]int32{}}
	s.rowOf(state{before: edge})
	return s
}

func (s *sieve) passes(line []byte) bool {
	row, table := int32(0), s.table
	for _, c := range line {
		next := table[row+int32(c)]
		if next <= unknown {
			if next = s.follow(row, c); next == pass {
				return true
			}
			table = s.table
		}
		row = next
	}
	return s.follow(row, '\n') == pass
}

func (s *sieve) follow(row int32, c byte) int32 {
	cell := row + int32(c)
	if s.table[cell] == unknown {
		next := s.step(s.states[row/rowSize], rune(c))
		s.table[cell] = next
	}
	return s.table[cell]
}

// step runs the program over one character.
func (s *sieve) step(from state, c rune) int32 {
	if c >= utf8.RuneSelf {
		return pass
	} else if c == '\n' {
		c = edge
	}
	to := state{before: ' '}
	if syntax.IsWordChar(c) {
		to.before = 'a'
	}
	ran := make([]bool, len(s.program.Inst))
	// A match may also start here.
	for todo := append([]uint32{uint32(s.program.Start)}, from.next...); len(todo) > 0; todo = todo[1:] {
		if ran[todo[0]] {
			continue
		}
		ran[todo[0]] = true
		switch inst := &s.program.Inst[todo[0]]; inst.Op {
		case syntax.InstMatch:
			return pass
		case syntax.InstAlt, syntax.InstAltMatch:
			todo = append(todo, inst.Out, inst.Arg)
		case syntax.InstCapture, syntax.InstNop:
			todo = append(todo, inst.Out)
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(inst.Arg)&^syntax.EmptyOpContext(from.before, c) == 0 {
				todo = append(todo, inst.Out)
			}
		case syntax.InstRune, syntax.InstRune1, syntax.InstRuneAny, syntax.InstRuneAnyNotNL:
			if inst.MatchRune(c) {
				to.next = append(to.next, inst.Out)
			}
		}
	}
	if c == edge {
		return hold
	}
	return s.rowOf(to)
}

func (s *sieve) rowOf(st state) int32 {
	slices.Sort(st.next)
	st.next = slices.Compact(st.next)
	key := fmt.Sprint(st)
	if row, met := s.rows[key]; met {
		return row
	}
	if len(s.states) == maxStates {
		return pass
	}
	row := int32(len(s.table))
	s.rows[key], s.states, s.table = row, append(s.states, st), append(s.table, make([]int32, rowSize)...)
	return row
}
