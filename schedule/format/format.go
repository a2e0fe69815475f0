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
// Reading fails at once on a workbook, an archive or another file that is not text.
func Text(r io.Reader) io.Reader {
	return transform.NewReader(r, transform.Chain(unicode.BOMOverride(transform.Nop), new(plainText)))
}

// plainText refuses what does not begin as text, and turns a CR that no LF follows into an LF.
type plainText struct{ begun bool }

func (p *plainText) Reset() { p.begun = false }

func (p *plainText) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	if !p.begun {
		const telling = 16 // bytes
		if len(src) < telling && !atEOF {
			return 0, 0, transform.ErrShortSrc
		}
		err = checkText(src[:min(len(src), telling)])
		if err != nil {
			return 0, 0, At(1, err)
		}
		p.begun = true
	}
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
		i += next
		if i+1 == len(src) || src[i+1] != '\n' {
			dst[i] = '\n'
		}
	}
}

func checkText(start []byte) error {
	has := func(signature string) bool { return bytes.HasPrefix(start, []byte(signature)) }
	switch {
	case has("PK\x03\x04"), has("\xd0\xcf\x11\xe0"):
		return errors.New("this is a workbook: save it as CSV; or, if it is a zip archive, unpack it")
	case has("\x1f\x8b"):
		return errors.New("this is a gzip file; unzip it, or end its name in .gz")
	case bytes.IndexByte(start, 0) >= 0:
		return errors.New("this is not text, or is UTF-16 without a byte-order mark; check that it is the right file, and save it as UTF-8")
	}
	return nil
}

// readFailure places the failure of a read on a line, unless it is the text's own fault.
func readFailure(line int, err error) error {
	_, placed := errors.AsType[*Error](err)
	if placed {
		return err
	}
	return At(line, fmt.Errorf("%w; check that the file is whole", err))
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
		return n, readFailure(n+1, err)
	}
	return n, nil
}

// MaxFile is the most text, in bytes, that ReadAll accepts.
const MaxFile = 1 << 30

// ReadAll returns the whole text, for formats that cannot be told from their first line.
func ReadAll(r io.Reader) ([]byte, error) {
	const largestPart = 16 << 20
	var parts [][]byte // joined only at the end, so that a refusal takes no more memory than the limit
	text, size, line := Text(r), 0, 1
	for room := 4096; size <= MaxFile; room = min(2*room, largestPart) {
		part := bytes.NewBuffer(make([]byte, 0, room+bytes.MinRead))
		n, err := part.ReadFrom(io.LimitReader(text, int64(room)))
		parts, size, line = append(parts, part.Bytes()), size+int(n), line+bytes.Count(part.Bytes(), []byte("\n"))
		if err != nil {
			return nil, readFailure(line, err)
		}
		if int(n) < room && size <= MaxFile {
			return bytes.Join(parts, nil), nil
		}
	}
	return nil, At(line, fmt.Errorf("the file is longer than %d bytes; check that it is the right one", MaxFile))
}
