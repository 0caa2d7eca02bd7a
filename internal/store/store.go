// Package store keeps a workspace: artifacts named by their SHA-256, a cache,
// and records that are written whole or not at all. It is plain files, so every
// process that can see the folder sees the same state.
package store

import (
	"bufio"
	"crypto/sha256"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/proofload/proofload/internal/fault"
)

// Format is the version of the workspace's layout and records.
const Format = 1

// Ref refers to an artifact.
type Ref struct {
	Revision string `json:"revision" pattern:"^sha256:[a-f0-9]{64}$" doc:"The digest of the bytes."`
	Format   string `json:"format" enum:"step gmsh-msh vtu text json binary"`
	URI      string `json:"uri,omitzero"`
	Units    string `json:"units,omitzero"`
}

// Store is an open workspace.
type Store struct {
	Dir     string
	Scratch string // holds files until they are whole; on the same disk as Dir
}

// Dir returns the workspace folder that the environment names.
func Dir() (string, error) {
	if dir := os.Getenv("SIMULATION_WORKSPACE"); dir != "" {
		return filepath.Abs(dir)
	}
	if state := os.Getenv("XDG_STATE_HOME"); state != "" {
		return filepath.Abs(filepath.Join(state, "proofload"))
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fault.New(fault.PersistenceFailed, "There is no home folder to keep results in. Set SIMULATION_WORKSPACE.")
	}
	return filepath.Join(home, ".local", "state", "proofload"), nil
}

// Open opens a workspace, and makes it if need be.
func Open(dir string) (*Store, error) {
	err := os.MkdirAll(filepath.Join(dir, "scratch"), 0o700)
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return nil, fault.New(fault.PersistenceFailed, "The workspace cannot be made: %v. Set SIMULATION_WORKSPACE to a folder that you can write.", err)
	}
	s, marker := &Store{dir, filepath.Join(dir, "scratch")}, filepath.Join(dir, "workspace.json")
	if err = ReadRecord(marker, &Record{}); errors.Is(err, fs.ErrNotExist) {
		err = s.WriteRecord(marker, Record{Format})
	}
	return s, err
}

// Record is embedded in everything that is stored as JSON.
type Record struct {
	Format int `json:"format"`
}

// Check refuses what a later release wrote.
func (r Record) Check(what string) error {
	if r.Format > Format {
		return fault.New(fault.UnsupportedFormat, "%s has format %d, and this Proofload reads up to %d. Upgrade Proofload.", what, r.Format, Format)
	}
	return nil
}

func decodeRecord(what string, text []byte, into any) error {
	var version Record
	if json.Unmarshal(text, &version) == nil && version.Check(what) != nil {
		return version.Check(what)
	}
	if err := json.Unmarshal(text, into); err != nil {
		return fault.New(fault.MalformedResults, "%s is damaged or is another kind of file. Make it again.", what)
	}
	return nil
}

// ReadRecord reads a JSON file.
func ReadRecord(path string, into any) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return decodeRecord(path, text, into)
}

// WriteRecord replaces a JSON file in one step, and waits until it is on disk.
func (s *Store) WriteRecord(path string, value any) error {
	return s.replace(func(f *os.File) (string, error) { return path, errors.Join(json.MarshalWrite(f, value), f.Sync()) })
}

// WriteNote is WriteRecord for what may be lost in a power cut.
func (s *Store) WriteNote(path string, value any) error {
	return s.replace(func(f *os.File) (string, error) { return path, json.MarshalWrite(f, value) })
}

// replace writes a scratch file and moves it to the path that write returns.
func (s *Store) replace(write func(*os.File) (string, error)) error {
	f, err := os.CreateTemp(s.Scratch, "")
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	path, err := write(f)
	if err = errors.Join(err, f.Close()); err == nil {
		err = os.MkdirAll(filepath.Dir(path), 0o700)
	}
	if err != nil {
		return err
	}
	return os.Rename(f.Name(), path)
}

// stamp is the size and time of a file when its digest was last checked.
type stamp struct {
	Size int64 `json:"size"`
	Time int64 `json:"time"`
}

func stampOf(info fs.FileInfo) stamp { return stamp{info.Size(), info.ModTime().UnixNano()} }

func stampPath(artifact string) string {
	return filepath.Join(filepath.Dir(artifact), "."+filepath.Base(artifact)+".checked")
}

func (s *Store) folder(revision string) string {
	return filepath.Join(s.Dir, "artifacts", filepath.Base(strings.TrimPrefix(revision, "sha256:")))
}

// URI returns the file: URI of an absolute path.
func URI(path string) string {
	return (&url.URL{Scheme: "file", Path: filepath.ToSlash(path)}).String()
}

// Beside returns an artifact's path as seen from the folder of any other.
func Beside(ref Ref) string {
	return "../" + strings.TrimPrefix(ref.Revision, "sha256:") + "/" + path.Base(ref.URI)
}

// Digest returns the revision of some bytes.
func Digest(content []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(content)) }

// Put stores what write produces, under a readable name.
func (s *Store) Put(name, format string, write func(io.Writer) error) (Ref, error) {
	ref, path := Ref{Format: format}, ""
	var info fs.FileInfo
	err := s.replace(func(f *os.File) (_ string, err error) {
		digest := sha256.New()
		buffer := bufio.NewWriterSize(io.MultiWriter(f, digest), 1<<16)
		if err := errors.Join(write(buffer), buffer.Flush()); err != nil {
			return "", err
		}
		ref.Revision = fmt.Sprintf("sha256:%x", digest.Sum(nil))
		path = filepath.Join(s.folder(ref.Revision), name)
		info, err = f.Stat()
		return path, err
	})
	if err != nil {
		return Ref{}, err
	}
	ref.URI = URI(path)
	return ref, s.WriteNote(stampPath(path), stampOf(info))
}

// PutBytes stores content.
func (s *Store) PutBytes(name, format string, content []byte) (Ref, error) {
	return s.Put(name, format, func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	})
}

// PutJSON stores a value.
func (s *Store) PutJSON(name string, value any) (Ref, error) {
	return s.Put(name, "json", func(w io.Writer) error { return json.MarshalWrite(w, value, json.Deterministic(true)) })
}

// Stale is the fault of a file that no longer has the bytes that were referred to.
func Stale(path string) *fault.Error {
	return fault.New(fault.StaleArtifact, "%s has changed since it was recorded. Repeat the step that made it, and use the new reference.", path)
}

// Path finds an artifact by its digest, wherever the workspace has moved to, and
// checks it if its size or time has changed.
func (s *Store) Path(ref Ref) (string, error) {
	files, _ := os.ReadDir(s.folder(ref.Revision)) // a missing folder is reported below
	path := ""
	for _, file := range files {
		if name := file.Name(); name[0] != '.' && (path == "" || strings.HasSuffix(ref.URI, "/"+name)) {
			path = filepath.Join(s.folder(ref.Revision), name)
		}
	}
	f, err := os.Open(path)
	if err != nil {
		return "", fault.New(fault.FileNotFound, "The %s artifact %s is not in the workspace %s. Repeat the step that made it.", ref.Format, ref.Revision, s.Dir)
	}
	defer f.Close()
	info, err := f.Stat()
	var known stamp
	if err != nil || ReadRecord(stampPath(path), &known) == nil && known == stampOf(info) {
		return path, err
	}
	digest := sha256.New()
	if _, err := io.Copy(digest, f); err != nil {
		return "", err
	}
	if fmt.Sprintf("sha256:%x", digest.Sum(nil)) != ref.Revision {
		return "", Stale(path)
	}
	_ = s.WriteNote(stampPath(path), stampOf(info)) // it only saves time
	return path, nil
}

// Read hands an artifact's checked bytes to a decoder.
func (s *Store) Read(ref Ref, decode func(*bufio.Reader) error) error {
	path, err := s.Path(ref)
	if err != nil {
		return err
	}
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	return decode(bufio.NewReader(f))
}

// ReadJSON reads what PutJSON stored.
func (s *Store) ReadJSON(ref Ref, into any) error {
	path, err := s.Path(ref)
	if err != nil {
		return err
	}
	return ReadRecord(path, into)
}

// Entry is a place in the cache. What is kept there may be deleted at any time.
type Entry struct {
	store *Store
	path  string
}

// Entry returns the place for the result of some inputs under this build of the
// program.
func (s *Store) Entry(inputs ...any) Entry {
	program, _ := os.Executable() // without it, builds are not told apart
	key, err := json.Marshal(append(inputs, Fingerprint(program)), json.Deterministic(true))
	if err != nil {
		panic(err)
	}
	return Entry{s, filepath.Join(s.Dir, "cache", fmt.Sprintf("%x", sha256.Sum256(key)))}
}

// Fingerprint changes when a file is replaced.
func Fingerprint(path string) string {
	info, err := os.Stat(path)
	if err != nil {
		return path
	}
	return fmt.Sprint(path, stampOf(info))
}

// Get reads the entry, and reports whether there was one.
func (e Entry) Get(into any) bool { return ReadRecord(e.path, into) == nil }

// Set fills the entry.
func (e Entry) Set(value any) error { return e.store.WriteNote(e.path, value) }
