package sim

// A key is (end - origin)<<seatBits | seat, so that one comparison orders two slices and names the winner.
const (
	seatBits = 27 // holds batch.MaxJobs
	endLimit = 1 << (62 - seatBits)
	vacant   = endLimit << seatBits
)

// tournament holds the running jobs and knows which ends first. Each has a seat, a leaf of a binary tree whose nodes
// hold the lesser key of their children. Unlike a heap's, its updates have no branch that depends on the times.
type tournament struct {
	keys   []int64 // the root is at 1, and the seats fill the upper half
	seats  []seat
	next   int32 // the first vacant seat, or len(seats)
	origin int64
}

type seat struct {
	start        int64
	slice        int
	job, cluster int32 // in a vacant seat, job is the next vacant seat
}

func newTournament(origin int64) tournament {
	return tournament{keys: []int64{vacant, vacant}, seats: []seat{{job: 1}}, origin: origin}
}

// first returns the earliest end and its seat. The end is never if nothing runs.
func (t *tournament) first() (end int64, at int32) {
	key := t.keys[1]
	if key == vacant {
		return never, 0
	}
	return t.origin + key>>seatBits, int32(key & (1<<seatBits - 1))
}

func (t *tournament) enter(s seat, end int64) (at int32) {
	if int(t.next) == len(t.seats) || end-t.origin >= endLimit {
		t.rebuild(s.start)
	}
	at = t.next
	t.next, t.seats[at] = t.seats[at].job, s
	t.set(at, (end-t.origin)<<seatBits|int64(at))
	return at
}

func (t *tournament) leave(at int32) seat {
	s := t.seats[at]
	t.seats[at].job, t.next = t.next, at
	t.set(at, vacant)
	return s
}

func (t *tournament) set(at int32, key int64) {
	keys := t.keys
	for i := uint(len(t.seats)) + uint(at); i > 1; i /= 2 {
		keys[i] = key
		key = min(key, keys[i^1])
	}
	keys[1] = key
}

// rebuild moves the origin to now, and doubles the seats if all are taken.
func (t *tournament) rebuild(now int64) {
	leaves := t.keys[len(t.seats):]
	if int(t.next) == len(t.seats) {
		for range leaves {
			t.seats = append(t.seats, seat{job: int32(len(t.seats) + 1)})
		}
	}
	t.keys = make([]int64, 2*len(t.seats))
	for i := range t.keys {
		t.keys[i] = vacant
	}
	for at, key := range leaves {
		if key != vacant {
			t.set(int32(at), key-(now-t.origin)<<seatBits)
		}
	}
	t.origin = now
}
