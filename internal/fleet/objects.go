package fleet

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// Where JetStream keeps an object store: its stream, and the subjects of an object's chunks, which end in its NUID.
const (
	objectStream = "OBJ_" + fleetName
	chunkPrefix  = "$O." + fleetName + ".C."
)

// An objectStore adds the handling of interrupted uploads to the library's object store.
type objectStore struct {
	jetstream.ObjectStore
	stream jetstream.Stream
}

func (s *session) objects() (store objectStore, err error) {
	store.ObjectStore, err = s.js.ObjectStore(s.ctx, fleetName)
	if errors.Is(err, jetstream.ErrBucketNotFound) {
		store.ObjectStore, err = s.js.CreateObjectStore(s.ctx, jetstream.ObjectStoreConfig{Bucket: fleetName, Replicas: s.settings().Replicas})
	}
	if err == nil {
		store.stream, err = s.js.Stream(s.ctx, objectStream)
	}
	return store, err
}

// completeInfo describes an object. It reports one with missing chunks as not found, since reading that would hang.
func (o objectStore) completeInfo(ctx context.Context, name string) (*jetstream.ObjectInfo, error) {
	object, err := o.GetInfo(ctx, name)
	if err != nil {
		return nil, err
	}
	subject := chunkPrefix + object.NUID
	chunks, err := o.stream.Info(ctx, jetstream.WithSubjectFilter(subject))
	if err == nil && chunks.State.Subjects[subject] != uint64(object.Chunks) {
		return nil, jetstream.ErrObjectNotFound
	}
	return object, err
}

// sweep deletes chunks that belong to no object. It spares those written within age of
// the store's newest message, whose upload may still be in progress.
func (o objectStore) sweep(ctx context.Context, age time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, readerTimeout)
	defer cancel()
	chunks, err := o.stream.Info(ctx, jetstream.WithSubjectFilter(chunkPrefix+"*"))
	if err != nil {
		return err
	}
	objects, err := o.List(ctx)
	if err != nil && !errors.Is(err, jetstream.ErrNoObjectsFound) {
		return err
	}
	strays := chunks.State.Subjects
	for _, object := range objects {
		delete(strays, chunkPrefix+object.NUID)
	}
	for subject := range strays {
		last, err := o.stream.GetLastMsgForSubject(ctx, subject)
		if err == nil && chunks.State.LastTime.Sub(last.Time) >= age {
			err = o.stream.Purge(ctx, jetstream.WithPurgeSubject(subject))
		}
		if err != nil && !errors.Is(err, jetstream.ErrMsgNotFound) {
			return err
		}
	}
	return nil
}
