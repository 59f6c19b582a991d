package continuous

import "time"

// minSlide is the shortest slide. A query runs at every slide, also when nothing arrives.
const minSlide = time.Millisecond
