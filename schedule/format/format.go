// Package format holds what the file formats below it share: text decoding and errors that point at a line.
package format

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxLine is the longest line, in bytes, that a reader accepts.
const MaxLine = 16 << 20

// Error is a fault in an input. Its message gives the cause and then the remedy.
type Error struct {
	Line int // counted from 1
	Err  error
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %v", e.Line, e.Err) }

func (e *Error) Unwrap() error { return e.Err }

// At places err on a line, unless it has one.
func At(line int, err error) error {
	if _, placed := errors.AsType[*Error](err); placed {
		return err
	}
	return &Error{line, err}
}

// Text returns r as UTF-8, following its byte-order mark if it has one. Every line ends in LF or CRLF.
func Text(r io.Reader) io.Reader {
	return transform.NewReader(r, transform.Chain(unicode.BOMOverride(transform.Nop), loneReturns{}))
}

// loneReturns turns a CR that no LF follows into an LF.
type loneReturns struct{ transform.NopResetter }

func (loneReturns) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	n := copy(dst, src)
	if n < len(src) {
		err = transform.ErrShortDst
	} else if !atEOF && n > 0 && src[n-1] == '\r' {
		n, err = n-1, transform.ErrShortSrc
	}
	for i := 0; ; i++ {
		next := bytes.IndexByte(src[i:n], '\r')
		if next < 0 {
			return n, n, err
		}
		if i += next; i+1 == len(src) || src[i+1] != '\n' {
			dst[i] = '\n'
		}
	}
}

// EachLine calls visit on every line of text, and places the first error on its line. It returns the number of lines.
func EachLine(r io.Reader, visit func(number int, line []byte) error) (int, error) {
	lines := bufio.NewScanner(Text(r))
	lines.Buffer(make([]byte, 64<<10), MaxLine)
	n := 0
	for lines.Scan() {
		n++
		if err := visit(n, lines.Bytes()); err != nil {
			if lines.Err() == nil {
				return n, At(n, err)
			}
			n-- // the line was cut short by a failed read, which is the real cause
			break
		}
	}
	switch err := lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return n, At(n+1, fmt.Errorf("the line is longer than %d bytes; check that this is the right file", MaxLine))
	case err != nil:
		return n, At(n+1, fmt.Errorf("%w; check that the file is whole", err))
	}
	return n, nil
}

// MaxFile is the most text, in bytes, that ReadAll accepts.
const MaxFile = 1 << 30

// ReadAll returns the whole text, for formats that cannot be told from their first line.
func ReadAll(r io.Reader) ([]byte, error) {
	text, err := io.ReadAll(io.LimitReader(Text(r), MaxFile+1))
	if err != nil {
		err = fmt.Errorf("%w; check that the file is whole", err)
	} else if len(text) > MaxFile {
		err = fmt.Errorf("the file is longer than %d bytes; check that it is the right one", MaxFile)
	}
	if err != nil {
		return nil, At(1+bytes.Count(text, []byte("\n")), err)
	}
	return text, nil
}
