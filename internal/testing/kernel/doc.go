// Package kernel holds the scripts behind `make test-kernel`. The script run boots Debian's
// kernel in an emulated machine, and the script test runs the tests named TestKernel... there.
// Such a test may be in any package, and begins by calling testenv.Kernel.
package kernel
