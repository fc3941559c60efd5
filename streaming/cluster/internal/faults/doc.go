// Package faults holds only tests. They run game servers and NATS nodes as
// processes, break them, and check what the servers saw for linearizability:
// that every edit and read fits one order of events, in which each edit is whole.
//
// Each kind of fault is tried once on one node and once on three. For a long run:
//
//	CLUSTER_ROUNDS=200 go test -v -timeout 2h -run NoFault ./streaming/cluster/internal/faults
//
// CLUSTER_FAULTS, a regular expression, picks faults by their names.
package faults
