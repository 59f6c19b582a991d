package netflow

const (
	variableLength = 0xffff
	enterpriseBit  = 0x8000
)

// A template says how to read the records of a data set.
type template struct {
	steps     []step
	minSize   int // of a record
	variable  int // the number of variable-length fields
	has       [fieldCount]bool
	isOptions bool // its records describe the exporter, and not traffic

	// reverseEvidence grows while outBytes differs from deltaBytes: see [template.outIsReverse].
	reverseEvidence int
}

// A step reads one field, or skips a run of fields.
type step struct {
	length   int32
	field    field
	variable bool
}

// add appends a field. Of one that is repeated the first counts, which belongs to the outermost header.
func (t *template) add(f field, length uint16) {
	if t.has[f] || !f.fits(length) {
		f = unused
	}
	t.has[f] = true
	if length == variableLength {
		t.steps = append(t.steps, step{field: f, variable: true})
		t.minSize++
		t.variable++
		return
	}
	t.minSize += int(length)
	if last := len(t.steps) - 1; f == unused && last >= 0 && t.steps[last].field == unused && !t.steps[last].variable {
		t.steps[last].length += int32(length)
		return
	}
	t.steps = append(t.steps, step{length: int32(length), field: f})
}

// readTemplates learns the templates of a template set or an options template set.
func (m *message) readTemplates(set []byte, options bool) (intact bool) {
	for len(set) >= 4 && be16(set) != 0 { // what is left over is padding
		id, fields, v9Scopes := be16(set), int(be16(set[2:])), 0
		set = set[4:]
		if fields == 0 && m.isIPFIX() {
			continue // a withdrawal, which over UDP is to be ignored
		}
		if options {
			if len(set) < 2 {
				return false
			}
			if !m.isIPFIX() { // v9 gives the bytes of scope and of options, where IPFIX gives the fields in all
				v9Scopes, fields = fields/4, (fields+int(be16(set)))/4
			}
			set = set[2:]
		}
		t, rest, ok := m.readFields(set, fields, v9Scopes)
		if !ok || id < firstDataSet || t.minSize == 0 {
			delete(m.session.templates, id) // its data must not be read by an older template
			return false
		}
		set = rest
		t.isOptions = options
		if !m.session.define(id, t) {
			m.Stats.Refused++
		}
	}
	return true
}

// readFields reads count field specifiers, of which the first v9Scopes are the scope of a v9 options template.
func (m *message) readFields(set []byte, count, v9Scopes int) (t *template, rest []byte, ok bool) {
	t = new(template)
	for i := range count {
		if len(set) < 4 {
			return nil, nil, false
		}
		element, length := be16(set), be16(set[2:])
		set = set[4:]
		f := unused
		switch {
		case i < v9Scopes:
			f = v9ScopeFields[element]
		case !m.isIPFIX() || element&enterpriseBit == 0:
			f = ianaFields[element]
		case len(set) < 4:
			return nil, nil, false
		default:
			if be32(set) == reverseEnterprise {
				f = reverseFields[element&^enterpriseBit]
			}
			set = set[4:]
		}
		t.add(f, length)
	}
	return t, set, true
}

// read takes one record from the front of data. It sets the same fields of v each time.
func (t *template) read(data []byte, v *values) (rest []byte, ok bool) {
	for _, s := range t.steps {
		length := int(s.length)
		if s.variable {
			switch {
			case len(data) >= 1 && data[0] < 255:
				length, data = int(data[0]), data[1:]
			case len(data) >= 3:
				length, data = int(be16(data[1:])), data[3:]
			default:
				return nil, false
			}
		}
		if length > len(data) {
			return nil, false
		}
		v[s.field], data = data[:length], data[length:]
	}
	return data, true
}
