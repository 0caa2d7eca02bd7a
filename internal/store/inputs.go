package store

import (
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/proofload/proofload/internal/fault"
)

// MaxInput is the size of the largest file that is read.
const MaxInput = 1 << 30

// Inputs decides which of the user's files may be read.
type Inputs struct {
	Base     string   // where relative paths start
	Confined bool     // to Roots and the workspace
	Roots    []string // without symbolic links
}

// Confine returns Inputs that reach only the given folders.
func Confine(folders []string) (Inputs, error) {
	in := Inputs{Confined: true}
	for _, folder := range folders {
		root, err := filepath.Abs(folder)
		if err == nil {
			root, err = filepath.EvalSymlinks(root)
		}
		if info, missing := os.Stat(root); err != nil || missing != nil || !info.IsDir() {
			return in, fault.New(fault.PathPolicy, "The input root %q is not a folder. Name one that exists.", folder)
		}
		in.Roots = append(in.Roots, root)
	}
	if len(in.Roots) > 0 {
		in.Base = in.Roots[0]
	}
	return in, nil
}

var scheme = regexp.MustCompile(`^(file:|[A-Za-z][A-Za-z0-9+.-]+://)`)

// locate turns a path or a file: URI into an absolute path without links.
func (in Inputs) locate(name string) (string, error) {
	if scheme.MatchString(name) {
		u, err := url.Parse(name)
		if err != nil || u.Scheme != "file" || u.Host != "" && u.Host != "localhost" || !filepath.IsAbs(u.Path) || strings.ContainsAny(name, "?#") ||
			strings.Contains(strings.ToLower(name), "%2f") || slices.Contains(strings.Split(u.Path, "/"), "..") {
			return "", fault.New(fault.PathPolicy, "%q is not a plain local file: URI. Give a path, or file:///folder/part.step without host, query or \"..\".", name)
		}
		name = u.Path
	}
	if !filepath.IsAbs(name) {
		name = filepath.Join(in.Base, name)
	}
	path, err := filepath.Abs(name)
	// What does not exist is judged by its nearest folder that does, so that a
	// refusal says nothing about the files outside.
	for rest := ""; err == nil; path, rest = filepath.Dir(path), filepath.Join(filepath.Base(path), rest) {
		if resolved, missing := filepath.EvalSymlinks(path); missing == nil {
			return filepath.Join(resolved, rest), nil
		}
	}
	return "", err
}

// ReadInput reads a user's file, named by a path or a file: URI.
func (s *Store) ReadInput(in Inputs, name string) ([]byte, error) {
	path, err := in.locate(name)
	if err != nil {
		return nil, err
	}
	if in.Confined && !slices.ContainsFunc(append([]string{s.Dir}, in.Roots...), func(root string) bool {
		inside, err := filepath.Rel(root, path)
		return err == nil && filepath.IsLocal(inside)
	}) {
		return nil, fault.New(fault.PathPolicy, "%s is outside the input roots %q. Move the file into one, or start the server with --root or SIMULATION_INPUT_ROOTS.", name, in.Roots)
	}
	switch info, err := os.Stat(path); {
	case err != nil:
		return nil, fault.New(fault.FileNotFound, "There is no file %s. Check the path; a relative one starts at %s.", path, in.Base)
	case !info.Mode().IsRegular():
		return nil, fault.New(fault.PathPolicy, "%s is not an ordinary file. Name the file itself.", path)
	case info.Size() > MaxInput:
		return nil, fault.New(fault.TooLarge, "%s is larger than 1 GiB. Export only the parts that the study needs.", path)
	}
	return os.ReadFile(path)
}

// ReadRef reads the bytes behind a reference that a user gave, and checks them.
func (s *Store) ReadRef(in Inputs, ref Ref, format string) ([]byte, error) {
	if ref.Format != format {
		return nil, fault.New(fault.UnsupportedFormat, "The reference has the format %q. Give the one with the format %q.", ref.Format, format)
	}
	name := ref.URI
	if name == "" {
		var err error
		if name, err = s.Path(ref); err != nil {
			return nil, err
		}
	}
	content, err := s.ReadInput(in, name)
	if err == nil && Digest(content) != ref.Revision {
		return nil, Stale(name)
	}
	return content, err
}

// ReadRefJSON is ReadRef for a record.
func (s *Store) ReadRefJSON(in Inputs, ref Ref, into any) error {
	text, err := s.ReadRef(in, ref, "json")
	if err != nil {
		return err
	}
	return decodeRecord(ref.Revision, text, into)
}
