package resources

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/contract/credentials"
)

// usersKey, in the keys' Secret, is a contract.Users. Routers get it from the operator and mount none of the
// users' Secrets, so a change to them replaces no router.
const usersKey = "users"

// usersOf returns the spec's users, with no logins yet.
func usersOf(spec *cachev1alpha1.MemcachedSpec) (users contract.Users) {
	if spec.Auth == nil || spec.Router == nil {
		return nil
	}
	for _, user := range spec.Auth.Users {
		users = append(users, contract.User{Name: string(user.SecretName), ReadOnly: user.ReadOnly, KeyPrefixes: user.KeyPrefixes})
	}
	return users
}

// UsersIn are those that routers admit, by the Secret of their cache's keys, which may be nil.
func UsersIn(keys *corev1.Secret) contract.Users {
	if keys != nil {
		if users := decode[contract.Users](keys.Data[usersKey]); users != nil {
			return *users
		}
	}
	return contract.Users{}
}

// readUsers gives users the logins in their Secrets. One whose Secret cannot be used keeps what it has had, and
// the first such fault is returned.
func readUsers(users contract.Users, live Live, own credentials.Login) (fault error) {
	recorded, holders := UsersIn(live.Keys), map[string]string{own.Username: "spec.auth.secretName"}
	for i := range users {
		user, field := &users[i], fmt.Sprintf("spec.auth.users[%d].secretName", i)
		if earlier := recorded.Find(user.Name); earlier != nil {
			user.Username, user.Logins = earlier.Username, earlier.Logins
		}
		err := readSecret(live.Secrets, cachev1alpha1.SecretName(user.Name), field, "username and password", func(data credentials.Data) error {
			login, err := data.Login()
			if err != nil {
				return err
			}
			if holder, isTaken := holders[login.Username]; isTaken {
				return fmt.Errorf("key username is the same as in the Secret of %s: give each login its own", holder)
			}
			digest := contract.DigestOfLogin([]byte(login.Username), []byte(login.Password))
			user.Username, user.Logins = login.Username, contract.ReplaceLogin(user.Logins, digest, live.Now, contract.DefaultPasswordOverlap)
			holders[login.Username] = field
			return nil
		})
		if fault == nil {
			fault = err
		}
	}
	return fault
}

// FollowUsers returns a copy of the live keys' Secret, which may be nil, that is up to date with its users'
// Secrets. Like FollowSecrets, it is for when Build's objects are held back. Unless the cache is paused it follows
// the spec's users too, so that no other fault keeps rights from being taken away.
func FollowUsers(owner *cachev1alpha1.Memcached, live Live) *corev1.Secret {
	keys, users := live.Keys.DeepCopy(), UsersIn(live.Keys)
	if len(users) == 0 {
		return keys
	}
	if !owner.Spec.Paused && owner.Spec.Auth != nil {
		users = usersOf(&owner.Spec)
	}
	// Build reports the faults.
	facts, _ := mountedBy(live.RouterWorkload()).read(live.Secrets, live.Now)
	_ = readUsers(users, live, facts.login)
	if keys.Data[usersKey] = mustMarshal(users); len(users) == 0 {
		delete(keys.Data, usersKey)
	}
	return keys
}
