package txnlog

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"eim/internal/schema"
	"eim/internal/store"
	"eim/internal/value"
)

// foldersSetting holds a line for each folder that has had DX files, the latest first.
const foldersSetting = "txn_folders"

// Docking says where DX files are kept. Each database has its own folder within that one, and
// remembers it, so that every later command finds the files.
type Docking struct {
	// Chosen is the user's folder, if any.
	Chosen string
	// Beside is the default of a database that is a file. It moves with the file, and so is not
	// remembered. Without it, the default is in the user's home folder.
	Beside string
}

// roots lists the folder to write to, and then the others that may hold files.
func (d Docking) roots(ctx context.Context, tx store.Tx) ([]string, error) {
	stored, err := schema.Get(ctx, tx, foldersSetting)
	if err != nil {
		return nil, err
	}
	var roots []string
	for _, root := range slices.Concat([]string{d.Chosen}, strings.Split(stored.String(), "\n"), []string{d.Beside}) {
		if root == "" {
			continue
		}
		if root, err = filepath.Abs(root); err != nil {
			return nil, err
		}
		if !slices.Contains(roots, root) {
			roots = append(roots, root)
		}
	}
	if roots != nil {
		return roots, nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errNoFolder, err)
	}
	return []string{filepath.Join(home, ".eim", "docking")}, nil
}

var errNoFolder = errors.New("set EIM_DOCKING to a folder for DX files")

// remember makes the folder that is written to the default.
func (d Docking) remember(ctx context.Context, tx store.Tx) error {
	roots, err := d.roots(ctx, tx)
	if err != nil {
		return err
	}
	if d.Beside != "" {
		beside, err := filepath.Abs(d.Beside)
		if err != nil {
			return err
		}
		roots = slices.DeleteFunc(roots, func(root string) bool { return root == beside })
	}
	return schema.Set(ctx, tx, foldersSetting, value.Value(strings.Join(roots, "\n")))
}

// Folder returns the database's own folder, and the name by which its files know the database.
func (d Docking) Folder(ctx context.Context, tx store.Tx) (folder, database string, err error) {
	roots, err := d.roots(ctx, tx)
	if err != nil {
		return "", "", err
	}
	prefix, err := prefixOf(ctx, tx)
	return filepath.Join(roots[0], prefix), prefix, err
}

// Folders lists the database's own folder in each place that may have one.
func (d Docking) Folders(ctx context.Context, tx store.Tx) ([]string, error) {
	folders, err := d.roots(ctx, tx)
	if errors.Is(err, errNoFolder) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	prefix, err := prefixOf(ctx, tx)
	for i, root := range folders {
		folders[i] = filepath.Join(root, prefix)
	}
	return folders, err
}

// prefixOf refuses a prefix that would name any folder but one within the root.
func prefixOf(ctx context.Context, tx store.Tx) (string, error) {
	prefix, err := schema.Get(ctx, tx, schema.IDPrefix)
	if err == nil && (prefix == value.Null || strings.ContainsAny(string(prefix), `./\`)) {
		err = fmt.Errorf("the setting %s in %s is damaged", schema.IDPrefix, schema.Settings.Name)
	}
	return string(prefix), err
}

// Files lists the database's DX files, the log's and those in outboxes.
func (d Docking) Files(ctx context.Context, tx store.Tx) (paths []string, err error) {
	folders, err := d.Folders(ctx, tx)
	if err != nil {
		return nil, err
	}
	for _, folder := range folders {
		err := filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() && filepath.Ext(path) == ".dx" {
				paths = append(paths, path)
			}
			return err
		})
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return paths, nil
}

// Remove deletes the folders of a database that no longer has a log.
func (d Docking) Remove(folders []string) (err error) {
	for _, folder := range folders {
		err = errors.Join(err, os.RemoveAll(folder))
	}
	if d.Beside != "" {
		_ = os.Remove(d.Beside) // It stays if it holds anything else.
	}
	return err
}
