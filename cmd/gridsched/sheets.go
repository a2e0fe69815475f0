package main

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/gridsched/gridsched/cmd/internal/disk"
	"github.com/gridsched/gridsched/cmd/internal/workbook"
	"github.com/gridsched/gridsched/schedule/format/table"
)

// openBook returns a workbook if r is one, and otherwise its content.
func openBook(r io.Reader) (*workbook.Book, io.Reader, error) {
	content := bufio.NewReader(r)
	if start, _ := content.Peek(len(workbook.Signature)); string(start) != workbook.Signature { // the next read fails likewise
		return nil, content, nil
	}
	book, err := workbook.Open(content)
	if err == nil && len(book.Sheets) == 0 {
		err = errors.New("every sheet is hidden; show the one to read")
	}
	return book, nil, err
}

// sheetNamed returns the sheet's own spelling of a name, or "". A hidden sheet counts, as it does in the workbook's formulas.
func sheetNamed(book *workbook.Book, name string) string {
	for _, sheet := range book.All {
		if name != "" && table.Key(sheet) == table.Key(name) {
			return sheet
		}
	}
	return ""
}

func readSheet(book *workbook.Book, sheet string, read func(io.Reader) error) error {
	text, err := book.CSV(sheet)
	if err == nil {
		err = read(bytes.NewReader(text))
	}
	if err != nil {
		return fmt.Errorf("sheet %q: %w", sheet, err)
	}
	return nil
}

// readTable is disk.Read for CSV or a workbook, of which it takes the named sheet or else the first.
func readTable(path, sheet string, read func(io.Reader) error) error {
	return disk.Read(path, func(r io.Reader) error {
		book, text, err := openBook(r)
		switch {
		case err != nil:
			return err
		case book == nil:
			return read(text)
		}
		return readSheet(book, cmp.Or(sheetNamed(book, sheet), book.Sheets[0]), read)
	})
}

// inFile names a file in an error, if there is one.
func inFile(path string, err error) error {
	if err != nil {
		return fmt.Errorf("%s: %w", disk.Label(path), err)
	}
	return nil
}
