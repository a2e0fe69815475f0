package cpu

import (
	"fmt"
	"testing"

	"github.com/gridsched/gridsched/asm"
)

func TestInfoIsSaneOnAnyMachine(t *testing.T) {
	if info := (Tuning{}).Info(); info.Cores < 1 || info.L1 < 1<<10 || info.L2 < 1<<10 || info.L3 < 0 {
		t.Errorf("%+v", info)
	}
	if info := (Tuning{Workers: 3, SIMD: asm.Plain, L2: 4096}).Info(); info.Cores != 3 || info.SIMD != "plain" || info.L2 != 4096 {
		t.Errorf("the overrides are lost: %+v", info)
	}
	if known(-1, fallbackL2) != fallbackL2 || known(0, fallbackL2) != fallbackL2 {
		t.Error("an unknown size has no stand-in")
	}
}

func ExampleTuning() {
	tuning := Tuning{Workers: 8, L2: 512 << 10}
	fmt.Println(tuning.Tile(1024), tuning.Tile(1<<30))
	fmt.Println(tuning.Shards(100, 50), tuning.Shards(100, 1e6), tuning.Shards(3, 1e6))
	// Output:
	// 256 1
	// 1 8 3
}
