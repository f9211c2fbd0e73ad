package shell

import (
	"strings"
	"testing"
)

// Which commands take whose changes is tested with package overlap, against a real repository.

func TestWhichLinesAreKnownToChangeNothing(t *testing.T) {
	for want, lines := range map[bool][]string{
		true: {"", "ls -l | head", "cd a && git log 2>&1", "grep x <f 2>/dev/null", "sed -n '1,5p' f", "find . -name x | xargs wc", "sh -c 'cat f'"},
		false: {
			"make", "cat a > b", "ls >> $F", "ls &> f", "ls >& f", "echo $(rm f)", "sed -i s/a/b/ f", "sed -n 1p -i f", "sed -n 'w f' g", "find . -delete",
			"git pull", "$CMD", "sh script", "ls | xargs rm", "cat <<EOF\n$(rm f)\nEOF", "ls; if", "ls " + strings.Repeat("x", MaxLine),
		},
	} {
		for _, line := range lines {
			if got := Read(line, "/none", "/home").ReadOnly; got != want {
				t.Errorf("%.40q: got %v", line, got)
			}
		}
	}
}

// FuzzRead checks that no line crashes the reader, or gets a word to git that no process can be given.
func FuzzRead(f *testing.F) {
	for _, seed := range []string{
		"git checkout $A -- $B", "cd $A; git clean -e $B -f", `X='eval "$X"'; eval "$X"`, "xargs -I", "timeout", "git -C", "export A=(1) B; git add ${A[0]} $B",
		strings.Repeat("(", 50000), strings.Repeat("$(", 20000) + strings.Repeat(")", 20000), strings.Repeat("ls|", 50000) + "ls",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, line string) {
		for _, take := range Read(line, "/none", "/home").Takes {
			if words := take.Dir + take.Revision + strings.Join(append(take.Paths, take.Clean...), ""); !known(words) || take.Changes == 0 {
				t.Fatalf("%+v", take)
			}
		}
	})
}
