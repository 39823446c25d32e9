//go:build !linux

package tabular

import "os"

func startWriteback(*os.File) {}
