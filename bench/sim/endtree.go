package sim

// A key is (end - origin)<<leafBits | leaf, so that one comparison orders two slices and names the winner.
const (
	leafBits = 27 // holds batch.MaxJobs
	endLimit = 1 << (62 - leafBits)
	vacant   = endLimit << leafBits
)

// endTree holds the running jobs and knows which ends first. Each has a leaf of a binary tree whose nodes
// hold the lesser key of their children. Unlike a heap's, its updates have no branch that depends on the times.
type endTree struct {
	keys   []int64 // the root is at 1, and the leaves fill the upper half
	leaves []runningJob
	next   int32 // the first vacant leaf, or len(leaves)
	origin int64
}

type runningJob struct {
	start        int64
	slice        int
	job, cluster int32 // in a vacant leaf, job is the next vacant leaf
}

func newEndTree(origin int64) endTree {
	return endTree{keys: []int64{vacant, vacant}, leaves: []runningJob{{job: 1}}, origin: origin}
}

// first returns the earliest end and its leaf. The end is never if nothing runs.
func (t *endTree) first() (end int64, at int32) {
	key := t.keys[1]
	if key == vacant {
		return never, 0
	}
	return t.origin + key>>leafBits, int32(key & (1<<leafBits - 1))
}

func (t *endTree) enter(s runningJob, end int64) (at int32) {
	if int(t.next) == len(t.leaves) || end-t.origin >= endLimit {
		t.rebuild(s.start)
	}
	at = t.next
	t.next, t.leaves[at] = t.leaves[at].job, s
	t.set(at, (end-t.origin)<<leafBits|int64(at))
	return at
}

func (t *endTree) leave(at int32) runningJob {
	s := t.leaves[at]
	t.leaves[at].job, t.next = t.next, at
	t.set(at, vacant)
	return s
}

func (t *endTree) set(at int32, key int64) {
	keys := t.keys
	for i := uint(len(t.leaves)) + uint(at); i > 1; i /= 2 {
		keys[i] = key
		key = min(key, keys[i^1])
	}
	keys[1] = key
}

// rebuild moves the origin to now, and doubles the leaves if all are taken.
func (t *endTree) rebuild(now int64) {
	leafKeys := t.keys[len(t.leaves):]
	if int(t.next) == len(t.leaves) {
		for range leafKeys {
			t.leaves = append(t.leaves, runningJob{job: int32(len(t.leaves) + 1)})
		}
	}
	t.keys = make([]int64, 2*len(t.leaves))
	for i := range t.keys {
		t.keys[i] = vacant
	}
	for at, key := range leafKeys {
		if key != vacant {
			t.set(int32(at), key-(now-t.origin)<<leafBits)
		}
	}
	t.origin = now
}
