// Release builds the archives that make dist gives, and their checksums. It runs in the root of a checkout.
package main

import (
	"crypto/sha256"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
)

func main() {
	out := flag.String("out", "dist", "the `folder` to write to")
	version := flag.String("version", "devel", "what the archives are named by, and what moteql version says")
	flag.Parse()
	log.SetFlags(0)
	if err := release(*out, *version, flag.Args()); err != nil {
		log.Fatal(err)
	}
}

// release makes an archive for each platform, such as linux/arm64.
func release(out, version string, platforms []string) error {
	work, err := os.MkdirTemp("", "moteql-release")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(work) }()
	// This machine's own program writes the completions for all.
	native, err := build(work, version, runtime.GOOS+"/"+runtime.GOARCH)
	if err != nil {
		return err
	} else if err := os.MkdirAll(out, 0o755); err != nil {
		return err
	}
	var sums strings.Builder
	for _, platform := range platforms {
		name, data, err := archiveFor(work, version, platform, native)
		if err == nil {
			err = os.WriteFile(filepath.Join(out, name), data, 0o644)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", platform, err)
		}
		log.Print(filepath.Join(out, name))
		fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256(data), name)
	}
	return os.WriteFile(filepath.Join(out, "SHA256SUMS"), []byte(sums.String()), 0o644)
}

func archiveFor(work, version, platform, native string) (name string, data []byte, err error) {
	program, err := build(work, version, platform)
	if err != nil {
		return "", nil, err
	}
	files, err := contents(platform, program, native)
	if err != nil {
		return "", nil, err
	}
	folder := "moteql-" + version + "-" + strings.Replace(platform, "/", "-", 1)
	if strings.HasPrefix(platform, "windows/") {
		data, err = zipped(folder, files)
		return folder + ".zip", data, err
	}
	data, err = tarred(folder, files)
	return folder + ".tar.gz", data, err
}

func build(work, version, platform string) (program string, err error) {
	if program = filepath.Join(work, platform, "moteql"); strings.HasPrefix(platform, "windows/") {
		program += ".exe"
	}
	_, err = goFor(platform, "build", "-o", program, "-ldflags=-s -w -X main.release="+version, "./cmd/moteql")
	return program, err
}

// goFor runs the go command for a platform, without cgo, so that what it builds is static.
func goFor(platform string, args ...string) ([]byte, error) {
	system, arch, _ := strings.Cut(platform, "/")
	cmd := exec.Command("go", args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+system, "GOARCH="+arch), os.Stderr
	return cmd.Output()
}
