package wire

import "context"

// A Route is an HTTP route that a part of the server adds to the API. It gets the same checks of
// origin, token and quota as the API's own. GET needs the reading token, and any other method the admin's.
type Route struct {
	Pattern    string   // such as "GET /api/things/{name}"
	Action     string   // completes "cannot ..." when the token does not allow it
	Parameters []string // those that its URL may have

	// Serve returns the answer, which is sent as JSON unless it is a [File]. An [Error] chooses the status by its code.
	Serve func(context.Context, RouteRequest) (answer any, err error)
}

// A RouteRequest is what a [Route] is asked.
type RouteRequest interface {
	// PathValue returns the part of the path that matched {name} in the pattern.
	PathValue(name string) string
	// Parameter returns a parameter of the URL, or "" if it is not given.
	Parameter(name string) string
	// Flag reads a parameter of the URL that is true if it is given without a value.
	Flag(name string) (bool, error)
	// Decode reads the body as JSON, and refuses any key that the struct lacks.
	Decode(into any) error
	// Body reads the body as it is.
	Body() ([]byte, error)
}

// A File is an answer that a browser saves.
type File struct {
	Name, ContentType string
	Content           []byte
}
