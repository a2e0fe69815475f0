package format

import (
	"bytes"
	"fmt"
	"io"
	"runtime"
	"strings"
	"testing"
)

func TestWhatIsNotTextIsNamed(t *testing.T) {
	for start, want := range map[string]string{
		"PK\x03\x04": "a workbook", "\xd0\xcf\x11\xe0": "a workbook", "\x1f\x8b\x08": "a gzip file", "j\x00o\x00b\x00": "UTF-16 without",
	} {
		_, err := ReadAll(strings.NewReader(start))
		if !strings.HasPrefix(fmt.Sprint(err), "line 1: this is ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v", start, err)
		}
	}
}

func TestReadAllJoinsItsParts(t *testing.T) {
	for _, size := range []int{0, 4095, 4096, 100_000} {
		want := bytes.Repeat([]byte("123456\n"), size)[:size]
		got, err := ReadAll(bytes.NewReader(want))
		if err != nil || !bytes.Equal(got, want) {
			t.Errorf("%d bytes became %d: %v", size, len(got), err)
		}
	}
}

func TestTooLongAFileIsRefusedInLittleMoreMemoryThanTheLimit(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes a gigabyte")
	}
	spaces, parts := bytes.Repeat([]byte(" "), 1<<20), make([]io.Reader, 2*MaxFile>>20)
	for i := range parts {
		parts[i] = bytes.NewReader(spaces)
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := ReadAll(io.MultiReader(parts...))
	runtime.ReadMemStats(&after)
	if !strings.Contains(fmt.Sprint(err), "longer than") || after.TotalAlloc-before.TotalAlloc > MaxFile*1.125 {
		t.Errorf("got %v after %d bytes", err, after.TotalAlloc-before.TotalAlloc)
	}
}
