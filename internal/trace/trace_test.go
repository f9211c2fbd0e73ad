package trace

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"session-bridge/internal/fault"
	"session-bridge/internal/testbed"
)

func traced(t *testing.T, work func()) string {
	path := filepath.Join(t.TempDir(), "trace")
	stop, err := Start(path, "test")
	testbed.Must(t, err)
	work()
	stop()
	Log("after the end")
	data, err := os.ReadFile(path)
	testbed.Must(t, err)
	return string(data)
}

func TestLinesStayWhole(t *testing.T) {
	log := traced(t, func() {
		var writers sync.WaitGroup
		for writer := range 8 {
			writers.Go(func() {
				for range 50 {
					Log("event", "writer", writer, "id", strings.Repeat("x", 5000))
				}
			})
		}
		writers.Wait()
	})
	lines := 0
	for line := range strings.Lines(log) {
		if lines++; !json.Valid([]byte(line)) {
			t.Fatalf("line %d is broken: %.100s", lines, line)
		}
	}
	if lines != 400 {
		t.Fatalf("got %d lines, want 400", lines)
	}
}

func TestErrorsAndPanicsLoseTheirText(t *testing.T) {
	crash := func(work func()) {
		defer func() { Panic(recover()) }()
		work()
	}
	log := traced(t, func() {
		_, missing := os.Open("/no/such/file")
		Dropped("reading", fmt.Errorf("a secret: %w", missing))
		Dropped("asking", fault.New(fault.Denied, "a secret"))
		Dropped("nothing", nil)
		crash(func() { panic("a secret") })
		crash(func() { _ = []int{}[len(t.Name())] })
	})
	testbed.Contains(t, log, "/no/such/file", "no such file", `"code":"denied"`, "index out of range", "trace_test.go")
	testbed.Lacks(t, log, "secret", "nothing")
}

func TestATraceThatIsOffAllocatesNothing(t *testing.T) {
	if allocations := testing.AllocsPerRun(100, func() { Log("event", "key", "value") }); allocations != 0 {
		t.Fatalf("got %v allocations", allocations)
	}
}

func TestAFullTraceGrowsNoFurther(t *testing.T) {
	path := filepath.Join(t.TempDir(), "trace")
	stop, err := Start(path, "test")
	if err != nil || os.Truncate(path, MaxSize) != nil {
		t.Fatal("the trace could not be set up: ", err)
	}
	Log("one more")
	stop()
	if info, err := os.Stat(path); err != nil || info.Size() != MaxSize {
		t.Fatalf("the file is %+v, %v", info, err)
	}
}
