package kube

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	applycore "k8s.io/client-go/applyconfigurations/core/v1"
)

// Notes are texts that kud keeps in the cluster, each in a ConfigMap, so that a run with no state finds them.
type Notes struct {
	client *Client
	topic  string
}

const (
	notesNamespace = "kube-system"
	topicLabel     = "kud/topic"
)

// Notes returns the notes on a topic.
func (c *Client) Notes(topic string) Notes { return Notes{c, topic} }

// All returns the texts of all notes.
func (n Notes) All(ctx context.Context) (texts []string, err error) {
	list, err := n.client.CoreV1().ConfigMaps(notesNamespace).List(ctx, metav1.ListOptions{LabelSelector: topicLabel + "=" + n.topic})
	if err != nil {
		return nil, err
	}
	for _, note := range list.Items {
		texts = append(texts, note.Data["text"])
	}
	return texts, nil
}

// Put writes a note.
func (n Notes) Put(ctx context.Context, name, text string) error {
	note := applycore.ConfigMap(n.name(name), notesNamespace).WithLabels(map[string]string{topicLabel: n.topic}).WithData(map[string]string{"text": text})
	_, err := n.client.CoreV1().ConfigMaps(notesNamespace).Apply(ctx, note, metav1.ApplyOptions{FieldManager: FieldManager, Force: true})
	return err
}

// Remove deletes a note, if it is there.
func (n Notes) Remove(ctx context.Context, name string) error {
	if err := n.client.CoreV1().ConfigMaps(notesNamespace).Delete(ctx, n.name(name), metav1.DeleteOptions{}); !apierrors.IsNotFound(err) {
		return err
	}
	return nil
}

func (n Notes) name(name string) string { return "kud-" + n.topic + "-" + name }

// PutRecord keeps kud's record in a Secret, since its hashes would confirm a guessed password. playbooks/files/members.sh reads it.
func (c *Client) PutRecord(ctx context.Context, record []byte) error {
	secret := applycore.Secret("kud-record", notesNamespace).WithData(map[string][]byte{"record": record})
	_, err := c.CoreV1().Secrets(notesNamespace).Apply(ctx, secret, metav1.ApplyOptions{FieldManager: FieldManager, Force: true})
	return err
}

// SecretNotes are as Notes, for what may hold a secret.
type SecretNotes Notes

// SecretNotes returns those on a topic.
func (c *Client) SecretNotes(topic string) SecretNotes { return SecretNotes{c, topic} }

// All returns the contents of all notes.
func (n SecretNotes) All(ctx context.Context) (contents [][]byte, err error) {
	list, err := n.client.CoreV1().Secrets(notesNamespace).List(ctx, metav1.ListOptions{LabelSelector: topicLabel + "=" + n.topic})
	if err != nil {
		return nil, err
	}
	for _, note := range list.Items {
		contents = append(contents, note.Data["content"])
	}
	return contents, nil
}

// Put writes a note.
func (n SecretNotes) Put(ctx context.Context, name string, content []byte) error {
	note := applycore.Secret(Notes(n).name(name), notesNamespace).WithLabels(map[string]string{topicLabel: n.topic}).
		WithData(map[string][]byte{"content": content})
	_, err := n.client.CoreV1().Secrets(notesNamespace).Apply(ctx, note, metav1.ApplyOptions{FieldManager: FieldManager, Force: true})
	return err
}

// Remove deletes a note, if it is there.
func (n SecretNotes) Remove(ctx context.Context, name string) error {
	if err := n.client.CoreV1().Secrets(notesNamespace).Delete(ctx, Notes(n).name(name), metav1.DeleteOptions{}); !apierrors.IsNotFound(err) {
		return err
	}
	return nil
}
