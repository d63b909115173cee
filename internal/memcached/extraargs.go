package memcached

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// option is one of memcached's command-line options.
type option struct {
	short      rune
	long       string
	takesValue bool
	// refusal says why the option is no extra argument, and what to do instead.
	refusal string
}

const (
	opensListener = "opens a listener: remove it, and set the port with spec.containerPort"
	endsProcess   = "keeps memcached from running as a container's process: remove it"
	setsTLS       = "is the operator's to set: use spec.tls"
	setsAuth      = "is the operator's to set: use spec.auth"
)

var options = []option{
	{'p', "port", true, "has a field of its own: use spec.containerPort"},
	{'m', "memory-limit", true, "has a field of its own: use spec.memory"},
	{'c', "conn-limit", true, "has a field of its own: use spec.maxConnections"},
	{'t', "threads", true, "has a field of its own: use spec.threads"},
	{'I', "max-item-size", true, "has a field of its own: use spec.maxItemSize"},
	{'l', "listen", true, opensListener},
	{'s', "unix-socket", true, opensListener},
	{'a', "unix-mask", true, opensListener},
	{'U', "udp-port", true, "opens a UDP listener, which no Service offers: remove it, or give 0"},
	{'Z', "enable-ssl", false, setsTLS},
	{'Y', "auth-file", true, setsAuth},
	{'S', "enable-sasl", false, "needs a SASL database that the pods do not have: remove it. SASL clients can use spec.auth only with spec.router"},
	{'e', "memory-file", true, "is the operator's to set: use spec.handover"},
	{'u', "user", true, "is the pod's to set: use spec.podTemplate.securityContext"},
	{'d', "daemon", false, endsProcess},
	{'P', "pidfile", true, endsProcess},
	{'h', "help", false, endsProcess},
	{'i', "license", false, endsProcess},
	{'V', "version", false, endsProcess},
	{'o', "extended", true, ""},
	{'f', "slab-growth-factor", true, ""},
	{'n', "slab-min-size", true, ""},
	{'R', "max-reqs-per-event", true, ""},
	{'b', "listen-backlog", true, ""},
	{'B', "protocol", true, ""},
	{'N', "napi-ids", true, ""},
	{'D', "", true, ""},
	{'A', "enable-shutdown", false, ""},
	{'M', "disable-evictions", false, ""},
	{'k', "lock-memory", false, ""},
	{'r', "enable-coredumps", false, ""},
	{'v', "verbose", false, ""},
	{'L', "enable-largepages", false, ""},
	{'C', "disable-cas", false, ""},
	{'F', "disable-flush-all", false, ""},
	{'X', "disable-dumping", false, ""},
	{'W', "disable-watch", false, ""},
}

var refusedExtendedOptions = map[string]string{
	"ssl_chain_cert":  setsTLS,
	"ssl_key":         setsTLS,
	"ssl_keyformat":   setsTLS,
	"ssl_ca_cert":     setsTLS,
	"ssl_verify_mode": setsTLS,
	"ext_path":        "is the operator's to set: use spec.extstore",
}

// BadArg is a refused extra argument.
type BadArg struct {
	Index  int
	Reason string
}

// Flag is an option as memcached reads it from its command line.
type Flag struct {
	option
	// Index is the argument in which the option begins.
	Index int
	Value string
}

// CheckExtraArgs returns the first argument that would override the spec, open a listener or be misread.
// Options that are unknown here pass, since a later memcached may know them.
func CheckExtraArgs(args []string) *BadArg {
	flags, err := parseFlags(args)
	for _, flag := range flags {
		turnsUDPOff := flag.short == 'U' && flag.Value == "0"
		if flag.refusal != "" && !turnsUDPOff {
			return &BadArg{flag.Index, fmt.Sprintf("-%c (--%s) %s", flag.short, flag.long, flag.refusal)}
		}
		if flag.short != 'o' {
			continue
		}
		for setting := range strings.SplitSeq(flag.Value, ",") {
			name, _, _ := strings.Cut(setting, "=")
			if refusal, refused := refusedExtendedOptions[name]; refused {
				return &BadArg{flag.Index, fmt.Sprintf("-o %s %s", name, refusal)}
			}
		}
	}
	return err
}

// CheckBehindRouter returns the first argument that turns off something which routers or a move rely on.
func CheckBehindRouter(args []string) *BadArg {
	flags, _ := parseFlags(args)
	for _, flag := range flags {
		needed := map[rune]string{'C': "CAS", 'F': "flush_all", 'X': "dumping"}[flag.short]
		if settings := strings.Split(flag.Value, ","); flag.short == 'o' && (slices.Contains(settings, "no_lru_crawler") || slices.Contains(settings, "no_modern")) {
			needed = "the LRU crawler"
		}
		if needed != "" {
			return &BadArg{flag.Index, "turns off " + needed + ", which spec.router needs: remove it"}
		}
	}
	return nil
}

// SpeaksText reports whether the extra arguments leave the text protocol on.
func (s Settings) SpeaksText() bool {
	flags, _ := parseFlags(s.ExtraArgs)
	return !slices.ContainsFunc(flags, func(flag Flag) bool { return flag.short == 'B' && flag.Value == "binary" })
}

// parseFlags reads args as getopt_long does: short options may be joined, and long ones cut short.
// With an error it returns the flags that came before.
func parseFlags(args []string) ([]Flag, *BadArg) {
	var flags []Flag
	for index := 0; index < len(args); index++ {
		arg := args[index]
		if !strings.HasPrefix(arg, "-") || strings.Trim(arg, "-") == "" {
			return flags, &BadArg{index, "is neither a flag nor a flag's value: remove it, or put its flag before it"}
		}
		found, hasValue := parseArg(arg)
		for _, flag := range found {
			flag.Index = index
			flags = append(flags, flag)
		}
		if strings.ContainsFunc(arg, unicode.IsSpace) {
			return flags, &BadArg{index, "contains white space: give a flag and its value as two entries"}
		}
		if len(found) == 0 || hasValue || !found[len(found)-1].takesValue {
			continue
		}
		if index++; index == len(args) {
			return flags, &BadArg{index - 1, "needs a value: give it as the next entry"}
		}
		flags[len(flags)-1].Value = args[index]
	}
	return flags, nil
}

// parseArg returns the known options in one argument, and whether it holds the value of the last.
func parseArg(arg string) (flags []Flag, hasValue bool) {
	if long, isLong := strings.CutPrefix(arg, "--"); isLong {
		name, value, hasValue := strings.Cut(long, "=")
		for _, known := range options {
			if name != "" && strings.HasPrefix(known.long, name) {
				return []Flag{{option: known, Value: value}}, hasValue
			}
		}
		return nil, hasValue
	}
	for position, letter := range arg {
		for _, known := range options {
			if known.short != letter {
				continue
			}
			if known.takesValue {
				value := arg[position+1:]
				return append(flags, Flag{option: known, Value: value}), value != ""
			}
			flags = append(flags, Flag{option: known})
		}
	}
	return flags, false
}
