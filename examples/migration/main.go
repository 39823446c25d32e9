// Migration generates the files that migration.yaml loads. Run it from the project's root.
package main

import (
	"log"
	"os"
	"path/filepath"

	"eim/internal/sample"
)

func main() {
	if err := generate(filepath.Join("examples", "migration")); err != nil {
		log.Fatal(err)
	}
}

func generate(folder string) error {
	data := filepath.Join(folder, "data")
	if err := os.Mkdir(data, 0o700); err != nil && !os.IsExist(err) {
		return err
	}
	return sample.Write(data)
}
