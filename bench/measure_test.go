//go:build bench

package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"session-bridge/internal/testbed"
)

func timed(work func()) time.Duration {
	began := time.Now()
	work()
	return time.Since(began)
}

func median(samples []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(samples))[len(samples)/2]
}

// medians times each piece of work in turn, so that load falls on all alike. One round before them warms up.
func medians(rounds int, works ...func()) []time.Duration {
	samples := make([][]time.Duration, len(works))
	for range rounds + 1 {
		for i, work := range works {
			samples[i] = append(samples[i], timed(work))
		}
	}
	var result []time.Duration
	for _, each := range samples {
		result = append(result, median(each[1:]))
	}
	return result
}

func ms(d time.Duration) string { return fmt.Sprintf("%.2f ms", d.Seconds()*1000) }

// report prints one figure against its target.
func report(t *testing.T, measure, figure, target string, met bool) {
	t.Helper()
	verdict := map[bool]string{true: "met", false: "MISSED"}[met]
	fmt.Printf("%-6s  %s: %s (target: %s)\n", verdict, measure, figure, target)
}

// reportRatio prints a time against a multiple of its floor.
func reportRatio(t *testing.T, measure string, got, floor time.Duration, most float64) {
	t.Helper()
	ratio := float64(got) / float64(floor)
	report(t, measure, fmt.Sprintf("%s / %s = %.2f ×", ms(got), ms(floor), ratio), fmt.Sprintf("at most %g ×", most), ratio <= most)
}

// process returns work that runs a program to a good end, with its output discarded.
func process(bed *testbed.Bed, dir, stdin, program string, args ...string) func() {
	input := bed.Write(bed.Dir("stdin")+"/"+strconv.Itoa(len(stdin))+strings.Join(args[:min(1, len(args))], ""), stdin)
	return func() {
		file, err := os.Open(input)
		testbed.Must(bed.T, err)
		defer file.Close()
		cmd := exec.Command(program, args...)
		cmd.Dir, cmd.Env, cmd.Stdin = dir, bed.Env(), file
		if err := cmd.Run(); err != nil {
			bed.T.Fatalf("%v: %v", cmd.Args, err)
		}
	}
}

// residentMB is a process's resident memory.
func residentMB(t *testing.T, pid int) float64 {
	out, err := exec.Command("ps", "-o", "rss=", "-p", strconv.Itoa(pid)).Output()
	testbed.Must(t, err)
	kilobytes, err := strconv.ParseFloat(strings.TrimSpace(string(out)), 64)
	testbed.Must(t, err)
	return kilobytes * 1024 / 1e6
}

// helper builds a program of testdata, once for each Bed.
func helper(bed *testbed.Bed, name string) string {
	path := filepath.Join(bed.Dir("helpers"), name)
	if _, err := os.Stat(path); err != nil {
		build := exec.Command("go", "build", "-ldflags=-s -w", "-o", path, "./testdata/"+name)
		build.Env = append(os.Environ(), "CGO_ENABLED=0")
		testbed.Must(bed.T, build.Run())
	}
	return path
}

// metered prepares a bridge command whose peak memory peakMB can tell.
func metered(bed *testbed.Bed, dir string, args ...string) *exec.Cmd {
	record := filepath.Join(bed.T.TempDir(), "peak")
	cmd := bed.Command(dir, helper(bed, "peak"), append([]string{record, testbed.Binary(bed.T)}, args...)...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	bed.T.Cleanup(func() {
		// Without a record the meter was killed, and bridge is still running.
		if _, err := os.Stat(record); err != nil && cmd.Process != nil {
			_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		}
	})
	return cmd
}

// peakMB is the most memory that a metered command had, once it has ended.
func peakMB(t *testing.T, cmd *exec.Cmd) float64 {
	record, err := os.ReadFile(cmd.Args[1])
	testbed.Must(t, err)
	bytes, err := strconv.ParseFloat(string(record), 64)
	testbed.Must(t, err)
	return bytes / 1e6
}
