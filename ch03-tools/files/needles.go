package files

import (
	"bytes"
	endian "encoding/binary"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// needles are texts of which every match holds at least one. Looking for a text
// is many times faster than running an expression. With none, any line may match.
type needles struct {
	texts [][]byte
	fold  bool // the texts are blurred, and so must the data be

	data, blurred []byte
	found         []int // where in data each text comes next
}

// Each text costs a pass over the data.
const maxNeedles = 8

func needlesOf(re *syntax.Regexp) needles {
	var n needles
	for _, text := range required(re, &n.fold) {
		needle := []byte(text)
		if n.fold {
			needle = blur(nil, needle)
		}
		n.texts = append(n.texts, fromRarest(needle))
	}
	return n
}

// required returns the needles of re, and sets fold if any might ignore case.
func required(re *syntax.Regexp, fold *bool) (texts []string) {
	switch re.Op {
	case syntax.OpLiteral:
		folds := re.Flags&syntax.FoldCase != 0
		*fold = *fold || folds
		for piece := range strings.FieldsFuncSeq(string(re.Rune), func(r rune) bool { return !hasFixedBytes(r, folds) }) {
			texts = better(texts, []string{piece})
		}
	case syntax.OpCapture, syntax.OpPlus:
		return required(re.Sub[0], fold)
	case syntax.OpConcat:
		for _, part := range re.Sub {
			texts = better(texts, required(part, fold))
		}
	case syntax.OpAlternate:
		for _, choice := range re.Sub {
			more := required(choice, fold)
			if texts = append(texts, more...); more == nil || len(texts) > maxNeedles {
				return nil
			}
		}
	}
	return texts
}

// hasFixedBytes reports whether r matches only its own bytes, as blur leaves them.
// U+FFFD matches any broken byte, and a k of either case also matches the kelvin sign.
func hasFixedBytes(r rune, folds bool) bool {
	for other := unicode.SimpleFold(r); folds && other != r; other = unicode.SimpleFold(other) {
		if max(r, other) >= utf8.RuneSelf {
			return false
		}
	}
	return r != utf8.RuneError
}

// better returns the needles whose shortest is longer, as they are likely to be rarer.
func better(a, b []string) []string {
	byLength := func(x, y string) int { return len(x) - len(y) }
	if a == nil || b != nil && byLength(slices.MinFunc(b, byLength), slices.MinFunc(a, byLength)) > 0 {
		return b
	}
	return a
}

// fromRarest drops the start of text, up to the byte that is least common in
// source code. bytes.Index is fastest when it seldom meets the first byte.
func fromRarest(text []byte) []byte {
	const commonestFirst, keep = "e \tt0rnaisoc,l()dux.f/p=m_\x7f1gb\"hy:v2{}ERSATIk", 4
	rarity := func(i int) uint { return uint(strings.IndexByte(commonestFirst, text[i])) } // -1 becomes the highest
	best := 0
	for i := 1; i <= len(text)-keep; i++ {
		if rarity(i) > rarity(best) {
			best = i
		}
	}
	return text[best:]
}

// blur copies src to dst with the bit set that tells ASCII's two cases apart.
// That confuses some other bytes too, which only lets a few more lines through.
func blur(dst, src []byte) []byte {
	const bit = 0x2020202020202020
	dst = slices.Grow(dst[:0], len(src))[:len(src)]
	words, i := endian.LittleEndian, 0
	for ; i+32 <= len(src); i += 32 {
		to, from := (*[32]byte)(dst[i:]), (*[32]byte)(src[i:])
		words.PutUint64(to[:], words.Uint64(from[:])|bit)
		words.PutUint64(to[8:], words.Uint64(from[8:])|bit)
		words.PutUint64(to[16:], words.Uint64(from[16:])|bit)
		words.PutUint64(to[24:], words.Uint64(from[24:])|bit)
	}
	for ; i < len(src); i++ {
		dst[i] = src[i] | bit&0xff
	}
	return dst
}

// lookIn sets the data for the calls of next that follow.
func (n *needles) lookIn(data []byte) {
	if n.data = data; n.fold && n.texts != nil {
		n.blurred = blur(n.blurred, data)
		n.data = n.blurred
	}
	n.found = n.found[:0]
	for range n.texts {
		n.found = append(n.found, -1)
	}
}

// next returns where the first needle at or after from starts, or the data's length.
func (n *needles) next(from int) int {
	if n.texts == nil {
		return from
	}
	for i, text := range n.texts {
		if n.found[i] >= from {
			continue
		}
		n.found[i] = len(n.data)
		if at := bytes.Index(n.data[from:], text); at >= 0 {
			n.found[i] = from + at
		}
	}
	return slices.Min(n.found)
}
