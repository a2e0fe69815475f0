package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/spf13/pflag"

	"github.com/gridsched/gridsched/cmd/internal/disk"
	"github.com/gridsched/gridsched/cmd/internal/workbook"
	"github.com/gridsched/gridsched/schedule/format/shopfile"
	"github.com/gridsched/gridsched/schedule/format/table"
	"github.com/gridsched/gridsched/schedule/shop"
)

// shopFiles are the flags that say what a shop is.
type shopFiles struct {
	options shopfile.Options
	columns columnFlags
	beside  []besideFile
	start   string
}

// besideFile adds to a shop. It is named by a flag, or is the sheet of that name in the shop's workbook.
type besideFile struct {
	name, usage, path string
	read              func(*shopfile.Draft, io.Reader, ...table.Option) error
}

func (f *shopFiles) register(flags *pflag.FlagSet) {
	f.beside = []besideFile{
		{name: "resources", usage: "second resources, as name,capacity", read: (*shopfile.Draft).ReadResources},
		{name: "setups", usage: "setups between families, as machine,from,to,duration", read: (*shopfile.Draft).ReadSetups},
		{name: "shifts", usage: "weekly shifts, as resource,days,start,end", read: (*shopfile.Draft).ReadShifts},
		{name: "closed", usage: "holidays and other closed periods, as resource,start,end", read: (*shopfile.Draft).ReadClosed},
	}
	for i, b := range f.beside {
		flags.StringVar(&f.beside[i].path, b.name, "", "a `FILE` of "+b.usage)
	}
	flags.StringVar(&f.options.Instance, "instance", "", "the `NAME`, or place from 1, of a shop in a file of many, or the name of a sheet")
	flags.StringVar(&f.start, "start", "", "improve the schedule in this `FILE`, which may be partial")
	flags.StringVar(&f.options.Now, "now", "", "plan from this `TIME`; what --start has begun by then stays")
	flags.StringVar(&f.options.Freeze, "freeze", "", "keep what --start begins before this `TIME`")
	units := map[string]time.Duration{"seconds": time.Second, "minutes": time.Minute, "hours": time.Hour, "days": 24 * time.Hour}
	oneOf(flags, "unit", "plain numbers are `seconds|minutes|hours|days` (default: as the header says, or else hours)", []string{"seconds", "minutes", "hours", "days"},
		func(choice string) { f.options.Unit = units[choice] })
	orders := map[string]shopfile.DateOrder{"dmy": shopfile.DayFirst, "mdy": shopfile.MonthFirst}
	oneOf(flags, "dates", "read 1/2/2027 as `dmy|mdy` (default: as other dates show)", []string{"dmy", "mdy"}, func(choice string) { f.options.Dates = orders[choice] })
	f.columns.register(flags)
}

func (f *shopFiles) read(path string) (*problem, error) {
	p := new(problem)
	var draft *shopfile.Draft
	var book *workbook.Book
	err := disk.Read(path, func(r io.Reader) (err error) {
		draft, book, err = f.readDraft(r, path, p)
		return err
	})
	for i := 0; i < len(f.beside) && err == nil; i++ {
		b := f.beside[i]
		read := func(r io.Reader) error { return b.read(draft, r, f.columns.of(cmp.Or(b.path, path), p)...) }
		if b.path != "" {
			err = readTable(b.path, b.name, read)
		} else if book != nil && sheetNamed(book, b.name) != "" {
			err = inFile(path, readSheet(book, sheetNamed(book, b.name), read))
		}
	}
	if err == nil && f.start != "" {
		err = readTable(f.start, "start", func(r io.Reader) error { return draft.ReadStart(r, f.columns.of(f.start, p)...) })
	}
	if err != nil {
		return nil, err
	}
	p.shop, err = draft.Build()
	err = inFile(path, err)
	if err == nil && f.start != "" {
		err = inFile(f.start, f.placeStart(draft, p))
	}
	p.remarks = append(p.remarks, draft.Notes...)
	return p, err
}

// readDraft also returns the workbook, if the file is one.
func (f *shopFiles) readDraft(r io.Reader, path string, p *problem) (draft *shopfile.Draft, book *workbook.Book, err error) {
	ext, _ := disk.Extension(path)
	options := f.options
	options.Flexible, options.Today = ext == ".fjs", time.Now()
	read := func(r io.Reader) (err error) {
		draft, err = shopfile.ReadDraft(r, options, f.columns.of(path, p)...)
		return err
	}
	book, r, err = openBook(r)
	switch {
	case err != nil:
	case book == nil:
		err = read(r)
	default:
		var sheet string
		sheet, err = f.shopSheet(book)
		options.Instance = ""
		if err == nil {
			err = readSheet(book, sheet, read)
		}
	}
	return draft, book, err
}

// shopSheet is the sheet that --instance names, or else the only one that holds a shop, or else the first.
func (f *shopFiles) shopSheet(book *workbook.Book) (string, error) {
	sheets := slices.DeleteFunc(slices.Clone(book.Sheets), func(sheet string) bool {
		return slices.ContainsFunc(f.beside, func(b besideFile) bool { return table.Key(sheet) == b.name })
	})
	if named := sheetNamed(book, f.options.Instance); named != "" {
		return named, nil
	}
	if f.options.Instance == "" && len(sheets) > 1 {
		shops := slices.DeleteFunc(slices.Clone(sheets), func(sheet string) bool {
			text, err := book.CSV(sheet)
			return err != nil || !shopfile.IsTable(text, f.columns.choices...)
		})
		sheets = append(shops, sheets[0])[:max(1, len(shops))]
	}
	if f.options.Instance != "" || len(sheets) != 1 {
		return "", fmt.Errorf("which sheet holds the shop is not clear; give --instance one of %q", book.Sheets)
	}
	return sheets[0], nil
}

// placeStart holds a start to shop.Check if it claims to be a schedule of this very shop. Any other is a guide.
func (f *shopFiles) placeStart(draft *shopfile.Draft, p *problem) error {
	schedule, whole, err := draft.Start(p.shop)
	if err != nil {
		return err
	}
	invalid := shop.Check(p.shop, schedule)
	switch {
	case whole && invalid == nil:
		p.schedule = schedule
	case whole && f.options.Now+f.options.Freeze == "":
		return fmt.Errorf("%w; correct it, or give --now if the shop has changed since", invalid)
	default:
		p.guide = schedule
	}
	return nil
}
