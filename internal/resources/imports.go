package resources

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/contract/credentials"
	"github.com/example/memcached-operator/internal/hashing"
	"github.com/example/memcached-operator/internal/table"
)

const (
	// importAnnotation, on the members' Deployment, is a table.ImportGoal.
	importAnnotation = "cache.example.com/import"
	// oldAccessKey, in the keys' Secret, is a contract.OldAccess. No pod mounts it: members get it from the operator,
	// so that an import replaces none.
	oldAccessKey = "import"
)

// decode returns nil for a record that is missing or damaged.
func decode[T any](record []byte) *T {
	var decoded *T
	if json.Unmarshal(record, &decoded) != nil {
		return nil
	}
	return decoded
}

// RunningImport is that of a live Deployment. Either may be nil.
func RunningImport(live *appsv1.Deployment) *table.ImportGoal {
	if live == nil {
		return nil
	}
	return decode[table.ImportGoal]([]byte(live.Annotations[importAnnotation]))
}

// OldAccessIn is nil unless the Secret of a cache's keys is that of an import.
func OldAccessIn(keys *corev1.Secret) *contract.OldAccess {
	return decode[contract.OldAccess](keys.Data[oldAccessKey])
}

// importGoal is nil where there should be no import.
func (b *builder) importGoal() *table.ImportGoal {
	given, own := b.spec.Import, b.conversion
	if given == nil && (own == nil || own.IsOver) {
		return nil
	}
	goal := &table.ImportGoal{OldServers: table.OldServers{Cache: string(b.owner.UID)}}
	if given == nil {
		goal.Copies = own.endsByItself()
	} else {
		goal.Addresses, goal.Client, goal.Copies = given.Servers, given.Client, given.Step == cachev1alpha1.ImportCopy
	}
	if len(goal.Addresses) == 0 && own != nil && !own.IsOver {
		goal.Addresses = b.ownServers()
		goal.HasKnownClient = b.live.Table != nil && b.live.Table.Import != nil && b.live.Table.Import.Client == goal.Client &&
			(b.live.Table.Import.HasKnownClient || !slices.Equal(b.live.Table.Import.Addresses, goal.Addresses))
	}
	return goal
}

func (b *builder) validateImport() (errs field.ErrorList) {
	goal, path := b.importGoal(), specPath.Child("import")
	switch {
	case goal == nil:
		return nil
	case len(goal.Addresses) == 0:
		return field.ErrorList{field.Required(path.Child("servers"), "list the old servers, in the clients' order and spelling")}
	case hashing.New(goal.Client, goal.Addresses) == nil:
		return field.ErrorList{field.Required(path.Child("client"), "name the client whose way of spreading keys the old servers have")}
	}
	for i, address := range goal.Addresses {
		_, port := hashing.SplitAddress(address)
		if number, err := strconv.Atoi(port); err != nil || len(validation.IsValidPortNum(number)) > 0 {
			errs = append(errs, invalid(path.Child("servers").Index(i), address, "must have a port from 1 to 65535: correct it")...)
		}
		if slices.Index(goal.Addresses, address) < i {
			errs = append(errs, invalid(path.Child("servers").Index(i), address, "is listed twice: remove one")...)
		}
	}
	return errs
}

// importReferences name the Secrets that get into the old servers. A name is empty where there is none.
type importReferences struct {
	login, authorities, certificate cachev1alpha1.SecretName
	// pinned has the certificate of the cache's own old pods, whose addresses it need not name.
	pinned cachev1alpha1.SecretName
}

// importReferencesOf takes from the cache's own old pods, if own is not nil, what the spec leaves out.
func importReferencesOf(given *cachev1alpha1.Import, own *conversion) (references importReferences) {
	if given != nil && given.Auth != nil {
		references.login = given.Auth.SecretName
	}
	if given != nil && given.TLS != nil {
		references.authorities, references.certificate = given.TLS.CASecretName, given.TLS.CertificateSecretName
	}
	if own != nil && !own.IsOver {
		references.login, references.certificate = cmp.Or(references.login, own.Login), cmp.Or(references.certificate, own.Certificate)
		if references.authorities == "" {
			references.pinned = own.Certificate
		}
	}
	return references
}

// readOldAccess returns nil where there is no import.
func (b *builder) readOldAccess() (*contract.OldAccess, error) {
	if b.importGoal() == nil {
		return nil, nil //nolint:nilnil // It is optional.
	}
	references, access := importReferencesOf(b.spec.Import, b.conversion), &contract.OldAccess{}
	_, access.Successors = b.ownCopiedServers()
	if access.TLS = references.pinned != ""; b.spec.Import != nil && b.spec.Import.TLS != nil {
		access.TLS, access.ServerName = true, b.spec.Import.TLS.ServerName
	}
	return access, cmp.Or(
		readSecret(b.live.Secrets, references.login, "spec.import.auth.secretName", "username and password", func(data credentials.Data) error {
			login, err := data.Login()
			access.Username, access.Password = login.Username, login.Password
			return err
		}),
		readSecret(b.live.Secrets, references.authorities, "spec.import.tls.caSecretName", "ca.crt", func(data credentials.Data) error {
			_, err := data.Authorities()
			access.CA = data[credentials.CAKey]
			return err
		}),
		readSecret(b.live.Secrets, references.certificate, "spec.import.tls.certificateSecretName", "tls.crt and tls.key", func(data credentials.Data) error {
			_, err := data.Certificate()
			access.Certificate, access.PrivateKey = data[credentials.CertificateKey], data[credentials.PrivateKeyKey]
			return err
		}),
		readSecret(b.live.Secrets, references.pinned, "spec.tls.secretName", "tls.crt and tls.key", func(data credentials.Data) error {
			access.Pinned = data[credentials.CertificateKey]
			return nil
		}),
	)
}
