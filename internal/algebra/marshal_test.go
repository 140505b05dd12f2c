package algebra

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"go/token"
	"hash/crc32"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/moteql/moteql/internal/batch"
)

// declared returns what a pattern's group matches in the package's source.
func declared(t *testing.T, pattern string) (names []string) {
	files, _ := filepath.Glob("*.go") // the pattern is sound
	for _, file := range slices.DeleteFunc(files, func(file string) bool { return strings.HasSuffix(file, "_test.go") }) {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range regexp.MustCompile(pattern).FindAllSubmatch(text, -1) {
			names = append(names, string(match[1]))
		}
	}
	if len(names) == 0 {
		t.Fatalf("nothing matches %s", pattern)
	}
	return names
}

func TestEveryOperatorCanBeSerialised(t *testing.T) {
	for _, name := range declared(t, `(\w+)\) derive\(`) {
		kind, listed := operatorKinds()[name]
		if slices.Contains([]string{"Remote", "Share", "Collate"}, name) { // they never leave the process
			continue
		} else if !listed {
			t.Errorf("add &%s{} to serialOperators", name)
			continue
		}
		walkFields(kind.Type, map[reflect.Type]bool{}, func(field string, of reflect.Type) {
			refused := []reflect.Kind{reflect.Func, reflect.Interface, reflect.Chan, reflect.Complex64, reflect.Complex128, reflect.UnsafePointer}
			if field != "" && !token.IsExported(field) || slices.Contains(refused, of.Kind()) || of.Kind() == reflect.Map && of.Key().Kind() != reflect.String {
				t.Errorf("%s holds %s %s, which cannot be serialised", name, field, of)
			}
		})
	}
	for _, name := range declared(t, `(?:valueKernel\(|&Kernel\{\s*Name: )"(\w+)"`) {
		if builtinKernel(name) == nil {
			t.Errorf("add %s to serialKernels", name)
		}
	}
}

var oddFloats = []float64{math.NaN(), math.Inf(1), math.Inf(-1), math.Copysign(0, -1)}

// samplePlan reads a shared scan twice, and has every kernel and every function that is called by pointer.
func samplePlan() *Node {
	source := &Source{Name: "s", Columns: []SourceColumn{{Name: "v", Type: batch.Double}}, Options: Options{"b": {"1", "2"}, "a": nil}}
	v := Column(0, batch.Double)
	scan := New(&Scan{Source: source, Columns: NamedColumns(source.Schema()), Keep: []int{0}, Time: -1})
	n := New(&Mark{Hint{"Union", "gw", 5}}, New(&Union{}, scan, scan))
	for _, k := range serialKernels {
		n = New(&Apply{Kernel: k, Value: v}, n)
	}
	all := &Aggregate{}
	for _, f := range append(Functions(), Area) {
		if f.Kind >= AggregateKind {
			all.Calls = append(all.Calls, Call{Function: f, Args: []*Expr{v}})
		}
	}
	var columns []Named
	for _, x := range oddFloats {
		columns = append(columns, Named{"x", Const(batch.Value{Type: batch.Double, Valid: true, Float: x})})
	}
	return Projected(New(all, New(&Window{}, n)), columns)
}

func marshalled(t *testing.T) []byte {
	data, err := Marshal(samplePlan())
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestAPlanKeepsItsSharingAndConstants(t *testing.T) {
	got, err := Unmarshal(marshalled(t))
	if err != nil {
		t.Fatal(err)
	}
	if have, want := len(got.Operators()), len(samplePlan().Operators()); have != want {
		t.Errorf("got %d nodes, want %d", have, want)
	}
	for i, c := range got.Op.(*Project).Columns {
		if x := c.Expr.Value.Float; math.Float64bits(x) != math.Float64bits(oddFloats[i]) {
			t.Errorf("%g came back as %g", oddFloats[i], x)
		}
	}
}

func TestAPlanIsTheSameInAnotherProcess(t *testing.T) {
	const variable = "MOTEQL_TEST_PLAN"
	summary := func(n *Node) string { return fmt.Sprintf("%x %v", Fingerprints{}.Of(n), n.Operators()) }
	if data := []byte{}; os.Getenv(variable) != "" {
		_, _ = fmt.Sscanf(os.Getenv(variable), "%x", &data) // Unmarshal tells of any fault
		n, err := Unmarshal(data)
		if err != nil {
			t.Fatal(err)
		}
		fmt.Println(summary(n))
		return
	}
	other := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	other.Env = append(os.Environ(), fmt.Sprintf("%s=%x", variable, marshalled(t)))
	if out, err := other.CombinedOutput(); err != nil || !strings.Contains(string(out), summary(samplePlan())) {
		t.Errorf("%v: got %s, want %s", err, out, summary(samplePlan()))
	}
}

func TestWhatBelongsToOneProcessIsNotPortable(t *testing.T) {
	in, v := samplePlan(), Column(0, batch.Double)
	for _, op := range []Operator{
		&Filter{&Expr{Op: OpCall, Name: "abs", User: &Function{Name: "abs"}, Args: []*Expr{v}}},
		&Filter{&Expr{Op: OpVariable, Name: "x", Variable: &Variable{}}},
		&Aggregate{Calls: []Call{{Function: &Function{Name: "sum"}}}},
		&Apply{Kernel: &Kernel{Name: "EWMA"}, Value: v},
	} {
		n := New(op, in)
		above := New(&Limit{}, n)
		if _, err := Marshal(above); err == nil || Portable(n) || !Portable(above) {
			t.Errorf("%s: Portable is %t, and %t above it; Marshal gave %v", n, Portable(n), Portable(above), err)
		}
	}
}

func TestDamagedPlansAreRefused(t *testing.T) {
	data := marshalled(t)
	later := bytes.Clone(data)
	later[len(planMagic)]++
	if _, err := Unmarshal(later); err == nil || !strings.Contains(err.Error(), fmt.Sprint("has version ", PlanVersion+1)) {
		t.Errorf("another version gave %v", err)
	}
	for i := range data {
		changed := bytes.Clone(data)
		changed[i] ^= 4
		for _, damaged := range [][]byte{data[:i], changed} {
			if _, err := Unmarshal(damaged); err == nil {
				t.Fatalf("damage at byte %d went unseen", i)
			}
		}
	}
	// With the checksum put right, the damage may leave another plan, but must cause no panic.
	r := rand.New(rand.NewPCG(1, 2))
	for range 1500 {
		body := bytes.Clone(data[:len(data)-crc32.Size])
		body[r.IntN(len(body))] = byte(r.IntN(1 << r.IntN(9)))
		if n, err := Unmarshal(binary.LittleEndian.AppendUint32(body, crc32.ChecksumIEEE(body))); err == nil {
			_ = fmt.Sprint(Fingerprints{}.Of(n), n.String())
		}
	}
}
