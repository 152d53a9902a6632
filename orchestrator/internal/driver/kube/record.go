package kube

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	applycore "k8s.io/client-go/applyconfigurations/core/v1"
)

// PutRecord keeps kud's record in a Secret, since its hashes would confirm a guessed password. playbooks/files/members.sh reads it.
func (c *Client) PutRecord(ctx context.Context, record []byte) error {
	secret := applycore.Secret("kud-record", notesNamespace).WithData(map[string][]byte{"record": record})
	_, err := c.CoreV1().Secrets(notesNamespace).Apply(ctx, secret, metav1.ApplyOptions{FieldManager: FieldManager, Force: true})
	return err
}
