package health

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"kud/orchestrator/internal/cloud"
	"kud/orchestrator/internal/cluster/kata"
	"kud/orchestrator/internal/driver/kube"
)

const claimName = "proof"

// DefaultClasses names the StorageClasses that are marked as the default.
func (c *Check) DefaultClasses(ctx context.Context) (names []string, err error) {
	list, err := c.Client.StorageV1().StorageClasses().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	for _, class := range list.Items {
		if class.Annotations[cloud.DefaultClass] == "true" {
			names = append(names, class.Name)
		}
	}
	return names, nil
}

// ProveClaim has one pod write to a claim of the default class, and another read it. The volume is deleted afterwards.
func (c *Check) ProveClaim(ctx context.Context) error {
	namespace, remove, err := c.Client.Scratch(ctx, "claim", map[string]string{kata.SkipLabel: kata.SkipValue})
	if err != nil {
		return err
	}
	claim, err := c.Client.CoreV1().PersistentVolumeClaims(namespace).Create(ctx, &corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{Name: claimName},
		Spec: corev1.PersistentVolumeClaimSpec{
			AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
			Resources:   corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}},
		},
	}, metav1.CreateOptions{})
	if err == nil {
		err = c.useClaim(ctx, namespace, "write", "echo "+namespace+" >/data/proof && sync")
	}
	if err == nil {
		err = c.useClaim(ctx, namespace, "read", "grep -qx "+namespace+" /data/proof")
	}
	if err != nil && ctx.Err() == nil {
		err = errors.New(strings.Join(append([]string{"a claim of the default StorageClass does not work: " + err.Error()},
			c.Client.Trouble(ctx, []string{namespace}, time.Time{})...), "\n"))
	}
	volume, releaseErr := c.releaseVolume(context.WithoutCancel(ctx), namespace)
	remove()
	if err := errors.Join(err, releaseErr); err != nil {
		return err
	}
	c.Notef("a claim of the class %s keeps what a pod writes", *claim.Spec.StorageClassName)
	return c.awaitDeletion(ctx, volume)
}

func (c *Check) useClaim(ctx context.Context, namespace, name, script string) error {
	pod := kube.RestrictedPod(name, c.Image, "sh", "-c", script)
	pod.Spec.RestartPolicy, pod.Spec.SecurityContext.FSGroup = corev1.RestartPolicyNever, pod.Spec.SecurityContext.RunAsUser
	pod.Spec.Volumes = []corev1.Volume{{Name: "data", VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claimName}}}}
	pod.Spec.Containers[0].VolumeMounts = []corev1.VolumeMount{{Name: "data", MountPath: "/data"}}
	pod.Spec.Containers[0].TerminationMessagePolicy = corev1.TerminationMessageFallbackToLogsOnError
	pods := c.Client.CoreV1().Pods(namespace)
	if _, err := pods.Create(ctx, pod, metav1.CreateOptions{}); err != nil {
		return err
	}
	err := kube.Await(ctx, c.Limit, func(ctx context.Context) (err error) {
		if pod, err = pods.Get(ctx, name, metav1.GetOptions{}); err == nil && pod.Status.Phase != corev1.PodSucceeded && pod.Status.Phase != corev1.PodFailed {
			err = fmt.Errorf("the pod that is to %s is %s", name, c.Client.Explain(ctx, pod))
		}
		return err
	})
	if err != nil || pod.Status.Phase == corev1.PodSucceeded {
		return err
	}
	said := pod.Status.Message
	for _, status := range pod.Status.ContainerStatuses {
		if ended := status.State.Terminated; ended != nil {
			said += strings.TrimSpace(ended.Message)
		}
	}
	return fmt.Errorf("a pod on %s cannot %s its file: %s", pod.Spec.NodeName, name, said)
}

// releaseVolume has the claim's volume, if it got one, go with the claim: a class that retains it would leave it on the user's bill.
func (c *Check) releaseVolume(ctx context.Context, namespace string) (string, error) {
	claim, err := c.Client.CoreV1().PersistentVolumeClaims(namespace).Get(ctx, claimName, metav1.GetOptions{})
	if apierrors.IsNotFound(err) || (err == nil && claim.Spec.VolumeName == "") {
		return "", nil
	} else if err != nil {
		return "", err
	}
	volumes := c.Client.CoreV1().PersistentVolumes()
	volume, err := volumes.Get(ctx, claim.Spec.VolumeName, metav1.GetOptions{})
	if err != nil {
		return "", err
	}
	// One that was there before the claim is the user's.
	if volume.CreationTimestamp.Before(&claim.CreationTimestamp) || volume.Annotations["pv.kubernetes.io/provisioned-by"] == "" {
		return "", fmt.Errorf("the claim took the existing volume %s, so it proves no driver\nMake the driver's StorageClass the only default", volume.Name)
	}
	_, err = volumes.Patch(ctx, volume.Name, types.MergePatchType, []byte(`{"spec": {"persistentVolumeReclaimPolicy": "Delete"}}`), metav1.PatchOptions{})
	return volume.Name, err
}

func (c *Check) awaitDeletion(ctx context.Context, name string) error {
	err := kube.Await(ctx, c.Limit, func(ctx context.Context) error {
		volume, err := c.Client.CoreV1().PersistentVolumes().Get(ctx, name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			return nil
		} else if err != nil {
			return err
		}
		return errors.New(strings.TrimSpace(fmt.Sprintf("it is %s %s", volume.Status.Phase, volume.Status.Message)))
	})
	if err != nil && ctx.Err() == nil {
		return fmt.Errorf("the test's volume %s is not deleted %w\nCheck that the credentials may delete volumes, and remove this one in the cloud", name, err)
	}
	return err
}
