package standard

// The words by which doctor knows a populator's warning in Sys. Both take them from here,
// and they are released, since doctor may examine a server of another release.
const (
	SaidOfKernelDrops = "packets that the kernel dropped"
	SaidOfUnaccounted = "connections not counted because"
)
