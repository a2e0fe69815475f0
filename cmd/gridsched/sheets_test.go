package main

import (
	"encoding/csv"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/spf13/pflag"
	"github.com/xuri/excelize/v2"
)

func readShopFiles(path string, args ...string) (*problem, error) {
	var files shopFiles
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	files.register(flags)
	if err := flags.Parse(append(args, "--now=2027-03-01")); err != nil {
		return nil, err
	}
	return files.read(path)
}

func TestAWorkbookGivesTheShopOfItsSheetsAsFilesEvenIfOneIsHidden(t *testing.T) {
	const plant = "../../testdata/plant/"
	book, path := excelize.NewFile(), filepath.Join(t.TempDir(), "plant.xlsx")
	var flags []string
	for _, sheet := range []string{"Closed", "Orders", "Resources", "Setups", "Shifts"} {
		name := strings.ToLower(sheet)
		text, unread := os.ReadFile(plant + name + ".csv")
		rows, torn := csv.NewReader(strings.NewReader(string(text))).ReadAll()
		_, err := book.NewSheet(sheet)
		for i := range rows {
			cell, _ := excelize.CoordinatesToCellName(1, i+1)
			err = errors.Join(err, book.SetSheetRow(sheet, cell, &rows[i]))
		}
		if sheet == "Shifts" {
			err = errors.Join(err, book.SetSheetVisible(sheet, false))
		}
		if err := errors.Join(unread, torn, err, book.SaveAs(path)); err != nil {
			t.Fatal(err)
		}
		if name != "orders" {
			flags = append(flags, "--"+name, plant+name+".csv")
		}
	}
	want, err := readShopFiles(plant+"orders.csv", flags...)
	if err != nil {
		t.Fatal(err)
	}
	if got, err := readShopFiles(path); err != nil || !reflect.DeepEqual(got.shop, want.shop) {
		t.Errorf("got %v and %v", got, err)
	}
	if _, err := readShopFiles(path, "--instance", "sheet1"); err == nil || !strings.Contains(err.Error(), `sheet "Sheet1": line 1: no header`) {
		t.Error(err)
	}
}
