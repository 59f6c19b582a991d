package backend

import (
	"reflect"
	"testing"
	"time"

	"github.com/hwcache/hwcache/cache"
)

var timeType = reflect.TypeFor[time.Time]()

// fill sets every field, and gives every list one element.
func fill(v reflect.Value) {
	switch {
	case v.Type() == timeType:
		v.Set(reflect.ValueOf(time.Unix(1, 0)))
	case v.Kind() == reflect.Struct:
		for _, field := range v.Fields() {
			fill(field)
		}
	case v.Kind() == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0))
	case v.Kind() == reflect.String:
		v.SetString("x")
	case v.Kind() == reflect.Bool:
		v.SetBool(true)
	default:
		v.Set(reflect.ValueOf(1).Convert(v.Type()))
	}
}

func requireCopied(t *testing.T, path string, from, to reflect.Value) {
	switch {
	case !to.IsValid() || to.IsZero():
		t.Errorf("%s does not reach a client", path)
	case from.Kind() == reflect.Struct && from.Type() != timeType:
		for field, value := range from.Fields() {
			requireCopied(t, path+"."+field.Name, value, to.FieldByName(field.Name))
		}
	case from.Kind() == reflect.Slice:
		requireCopied(t, path, from.Index(0), to.Index(0))
	}
}

func TestEveryFieldReachesAClient(t *testing.T) {
	var from cache.Status
	fill(reflect.ValueOf(&from).Elem())
	requireCopied(t, "Status", reflect.ValueOf(from), reflect.ValueOf(StatusOf(from)))
}
