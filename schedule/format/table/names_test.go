package table_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/gridsched/gridsched/schedule/format/table"
)

func TestNamesRefuseARepeatAndTooManyRows(t *testing.T) {
	for rows, want := range map[string]string{"a\nb\n": "<nil>", "a\na\n": `line 3: "a" is on line 2 too`, "a\nb\nc\n": "line 4: the file has more than 2 rows"} {
		names := table.Names{}
		err := table.Read(strings.NewReader("name\n"+rows), table.Columns{Required: []string{"name"}}, func(row *table.Row) error {
			_, err := names.Add(row, 2)
			return err
		})
		if !strings.HasPrefix(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestASecondSpellingIsRefused(t *testing.T) {
	for name, refused := range map[string]bool{"Caf\u00e9": false, "Cafe": false, "caf\u00e9": true, "Cafe\u0301": true, "Caf\u00e9.": true} {
		spellings := table.Spellings{}
		if err := errors.Join(spellings.Check("Caf\u00e9"), spellings.Check(name)); (err != nil) != refused {
			t.Errorf("%+q: got %v", name, err)
		}
	}
}

func TestAListOfMachinesIsToldFromOneName(t *testing.T) {
	spellings := table.Spellings{"saw": "Saw", "drill": "Drill"}
	for name, isList := range map[string]bool{
		"Saw": false, "Saw 2": false, "Cut/Fold": false, "R&D lab": false,
		"Cut, Fold": true, "[a;b]": true, "Saw/Drill": true, "saw or drill": true, "Saw Drill": true, "M1+M2": true,
	} {
		if err := spellings.CheckSingle(name); (err != nil) != isList {
			t.Errorf("%q: got %v", name, err)
		}
	}
}
