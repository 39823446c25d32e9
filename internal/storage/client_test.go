package storage

import "testing"

func TestRegion(t *testing.T) {
	t.Setenv("AWS_REGION", "us-west-2")
	for host, want := range map[string]string{
		"acme.compat.objectstorage.eu-frankfurt-1.oraclecloud.com":   "eu-frankfurt-1",
		"acme.compat.objectstorage.uk-london-1.oci.customer-oci.com": "uk-london-1",
		"127.0.0.1:9000": "us-west-2",
	} {
		if got := regionOf(location{}, host); got != want {
			t.Errorf("%s: got region %q, want %q", host, got, want)
		}
	}
}
