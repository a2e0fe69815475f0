package workbook

import (
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"
)

func TestASheetBecomesTextWhateverItsFormats(t *testing.T) {
	const sheet = "Sheet1"
	file := excelize.NewFile()
	style := func(cell string, s excelize.Style) error {
		id, err := file.NewStyle(&s)
		return errors.Join(err, file.SetCellStyle(sheet, cell, cell, id))
	}
	_, hidden := file.NewSheet("old")
	if err := errors.Join(hidden, file.SetSheetVisible("old", false),
		file.SetSheetRow(sheet, "A2", &[]string{"job", "two\nlines"}), file.SetCellStr(sheet, "A3", "a, b"), file.MergeCell(sheet, "A3", "A4"),
		file.SetSheetRow(sheet, "B3", &[]float64{46447, 46447.25, 46447}), file.SetSheetRow(sheet, "B4", &[]float64{1.0625, 1.125, 3}),
		style("B3", excelize.Style{NumFmt: 14}), style("C3", excelize.Style{NumFmt: 14}), style("D3", excelize.Style{CustomNumFmt: new("[$-407]dd.mm.yy hh:mm")}),
		style("B4", excelize.Style{CustomNumFmt: new("[h]:mm")}), style("C4", excelize.Style{NumFmt: 1}), style("D4", excelize.Style{CustomNumFmt: new(`[Red]0 "days"`)}),
	); err != nil {
		t.Fatal(err)
	}
	saved, err := file.WriteToBuffer()
	if err != nil {
		t.Fatal(err)
	}
	book, err := Open(saved)
	if err != nil || !reflect.DeepEqual(book.Sheets, []string{sheet}) {
		t.Fatal(book, err)
	}
	const want = "\njob,two lines\n\"a, b\",2027-03-01,2027-03-01 06:00:00,2027-03-01 00:00:00\n\"a, b\",25:30:00,1.1250,3\n"
	if text, err := book.CSV(sheet); err != nil || string(text) != want {
		t.Errorf("got %q and %v", text, err)
	}
}

func TestWhatIsNoWorkbookIsRefused(t *testing.T) {
	if _, err := Open(strings.NewReader(Signature + "and no more")); err == nil || !strings.Contains(err.Error(), "no whole .xlsx workbook") {
		t.Error(err)
	}
}
