package options

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// worldExtensions are refused by name, since an empty region file would pass for
// a new save file, and a link can put a world's files in any folder.
var worldExtensions = []string{".vox", ".mca", ".mcc", ".mcr"}

// CheckOutputs refuses a -save or -screenshot that would write to the world or
// to another flag's file, or whose folder is missing. It changes no file.
func (o Options) CheckOutputs() error {
	if err := o.checkOutput(o.Game.Save); err != nil {
		return fmt.Errorf("-save %s: %w", o.Game.Save, err)
	}
	err := o.checkOutput(o.Screenshot)
	switch {
	case err != nil || o.Screenshot == "":
	case sameFile(o.Screenshot, o.Game.Save):
		err = errors.New("that is the -save file; choose another")
	case !strings.EqualFold(filepath.Ext(o.Screenshot), ".png"):
		err = errors.New("the picture is a PNG; end its name in .png")
	}
	if err != nil {
		return fmt.Errorf("-screenshot %s: %w", o.Screenshot, err)
	}
	return nil
}

func (o Options) checkOutput(path string) error {
	if path == "" {
		return nil
	}
	target := resolve(path)
	switch {
	case sameFile(path, o.World):
		return errors.New("that is the world itself, which is never written; choose another file")
	case o.inWorldFolder(target):
		return errors.New("that is in the world's folder, which is never written; choose a file outside it")
	case slices.Contains(worldExtensions, strings.ToLower(filepath.Ext(target))):
		return fmt.Errorf("a %s file is part of a world, and those are never written; choose another name", filepath.Ext(target))
	case sameFile(path, o.Weights):
		return errors.New("that is the -weights file; choose another")
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return errors.New("that is a folder or a device; name a file")
	}
	info, err := os.Stat(filepath.Dir(target))
	if errors.Is(err, fs.ErrNotExist) || err == nil && !info.IsDir() {
		return fmt.Errorf("there is no folder %s; create it first", filepath.Dir(target))
	}
	return err
}

func (o Options) inWorldFolder(target string) bool {
	if o.World == "" {
		return false
	}
	folder := resolve(o.World)
	if strings.EqualFold(filepath.Base(folder), "level.dat") {
		folder = filepath.Dir(folder)
	}
	for dir := filepath.Dir(target); !sameFile(dir, folder); dir = filepath.Dir(dir) {
		if dir == filepath.Dir(dir) {
			return false
		}
	}
	return true
}

// sameFile sees through links and letter case, and also compares files that do not exist yet.
func sameFile(a, b string) bool {
	if a == "" || b == "" {
		return false
	}
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	if errA == nil && errB == nil {
		return os.SameFile(infoA, infoB)
	}
	return resolve(a) == resolve(b)
}

// resolve returns the absolute path that a write to path would reach. Unlike
// filepath.EvalSymlinks it follows a link whose target does not exist yet. Paths
// are joined by hand, since cleaning "link/.." first would change its meaning.
func resolve(path string) string {
	const separator, maxLinks = string(filepath.Separator), 40
	if wd, err := os.Getwd(); err == nil && !filepath.IsAbs(path) {
		path = wd + separator + path
	}
	for range maxLinks {
		dir, name := filepath.Split(path)
		if resolved, err := filepath.EvalSymlinks(dir); err == nil {
			dir = resolved
		}
		path = filepath.Join(dir, name)
		link, err := os.Readlink(path)
		if err != nil {
			break
		}
		if path = link; !filepath.IsAbs(link) {
			path = dir + separator + link
		}
	}
	return path
}
