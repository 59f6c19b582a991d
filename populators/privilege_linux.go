package populators

import (
	"errors"
	"fmt"
	"os"
)

// explainPrivilege adds to a refusal how to get the capability that was lacking.
func explainPrivilege(err error, capability, grant string) error {
	if !errors.Is(err, os.ErrPermission) {
		return err
	}
	program, pathErr := os.Executable()
	if pathErr != nil {
		program = "PROGRAM"
	}
	return fmt.Errorf("%w: this needs %s. Run as root, or grant it with `sudo setcap %s+ep %s`, or under systemd with AmbientCapabilities=%[2]s",
		err, capability, grant, program)
}
