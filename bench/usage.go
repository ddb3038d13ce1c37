package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

const (
	// An engine has settled when it has written less than quietWAL bytes in each of quietSeconds seconds.
	// That is more than a heartbeat writes, and longer than Countersign's background loops sleep.
	quietWAL     = 16 << 10
	quietSeconds = 6
	// clockTick is the unit of the times in /proc/PID/stat.
	clockTick = 10 * time.Millisecond
)

// usage is what has been spent up to one moment.
type usage struct {
	at                     time.Time
	engineCPU, postgresCPU time.Duration
	wal, roundTrips        int64
}

func (r *rig) usage(ctx context.Context, e *engine) (usage, error) {
	u := usage{at: time.Now(), engineCPU: e.cpuTime()}
	if r.relay != nil {
		u.roundTrips = r.relay.roundTrips.Load()
	}
	var backend int
	err := e.db.QueryRowContext(ctx, `SELECT pg_current_wal_lsn() - '0/0', pg_backend_pid()`).Scan(&u.wal, &backend)
	if err != nil {
		return u, err
	}
	postmaster, _ := readStat(fmt.Sprintf("/proc/%d/stat", backend))
	u.postgresCPU = familyCPUTime(postmaster)
	return u, nil
}

// settle waits for an engine's background work. It returns the usage at both ends of the quiet time that followed.
func (r *rig) settle(ctx context.Context, e *engine) (settled, latest usage, err error) {
	settled, err = r.usage(ctx, e)
	latest = settled
	for quiet := 0; quiet < quietSeconds && err == nil; {
		time.Sleep(time.Second)
		previous := latest
		latest, err = r.usage(ctx, e)
		quiet++
		if latest.wal-previous.wal >= quietWAL {
			settled, quiet = latest, 0
		}
	}
	return settled, latest, err
}

// familyCPUTime is that of a process and of its children, living and dead.
func familyCPUTime(pid int) time.Duration {
	_, total := readStat(fmt.Sprintf("/proc/%d/stat", pid))
	all, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, path := range all {
		if parent, cpu := readStat(path); parent == pid {
			total += cpu
		}
	}
	return total
}

// readStat returns a process's parent, and the CPU time of the process and its dead children.
func readStat(path string) (parent int, cpu time.Duration) {
	stat, err := os.ReadFile(path)
	if err != nil {
		return 0, 0 // The process has ended.
	}
	afterName := strings.Fields(string(stat[strings.LastIndex(string(stat), ")")+1:]))
	parent, _ = strconv.Atoi(afterName[1])
	for _, field := range afterName[11:15] {
		ticks, _ := strconv.Atoi(field)
		cpu += time.Duration(ticks) * clockTick
	}
	return parent, cpu
}
