package policy

import (
	"encoding/binary"
	"strconv"
)

// namesPerPage is how many job names are made at once.
const namesPerPage = 1 << 12

// names turns the simulator's numbers into the planner's names, without an allocation for each.
// A job's name is its number's four bytes. The zero value is ready.
type names struct {
	pages []string
	users map[int32]string
}

func (n *names) ofJob(job int32) string {
	for int(job/namesPerPage) >= len(n.pages) {
		page := make([]byte, 0, 4*namesPerPage)
		for i := range namesPerPage {
			page = binary.LittleEndian.AppendUint32(page, uint32(len(n.pages)*namesPerPage+i))
		}
		n.pages = append(n.pages, string(page))
	}
	return n.pages[job/namesPerPage][4*(job%namesPerPage):][:4]
}

// number is the inverse of ofJob.
func number(name string) int32 { return int32(binary.LittleEndian.Uint32([]byte(name))) }

func (n *names) ofUser(user int32) string {
	name, known := n.users[user]
	if !known {
		name = strconv.Itoa(int(user))
		if n.users == nil {
			n.users = map[int32]string{}
		}
		n.users[user] = name
	}
	return name
}
