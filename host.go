package opaqueid

import (
	"os"
	"testing"
)

// A host is what the environment says of where the process runs.
type host struct {
	// orchestrator names what may be running other replicas; "" if nothing is, and in tests.
	orchestrator string
	stateDir     string
}

func currentHost() host { return hostFrom(os.Getenv, testing.Testing()) }

func hostFrom(getenv func(string) string, inTests bool) host {
	h := host{stateDir: getenv("OPAQUEID_STATE_DIR")}
	for _, sign := range [][2]string{
		{"KUBERNETES_SERVICE_HOST", "Kubernetes"},
		{"ECS_CONTAINER_METADATA_URI", "ECS"}, {"ECS_CONTAINER_METADATA_URI_V4", "ECS"},
		{"K_SERVICE", "Cloud Run"}, {"CLOUD_RUN_JOB", "Cloud Run"},
		{"NOMAD_ALLOC_ID", "Nomad"},
	} {
		if getenv(sign[0]) != "" && !inTests {
			h.orchestrator = sign[1]
		}
	}
	return h
}
