package main

import (
	"cmp"
	"strconv"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/hwcache/hwcache/internal/locate"
	"github.com/hwcache/hwcache/internal/server"
	"github.com/hwcache/hwcache/internal/settings"
	"github.com/hwcache/hwcache/internal/usage"
)

func newServeCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "serve",
		Short: "Run the server",
		Long: `Serve runs the server until it gets SIGTERM or an interrupt. It keeps its tables, tokens
and socket in the data folder, and prints where it listens.

Each flag can also come from the environment, as HWCACHE_LOG_LEVEL does for --log-level,
or from the config file, as log-level = "warn". An ADDRESS is host:port, a port on
loopback, or "off". A SIZE is such as 500kB or 48MiB.`,
		Example: `  hwcache serve
  hwcache serve --interface br-lan --enforce
  hwcache serve --data state --listen off -c tables.cql -c scans.gapl`,
		Args: cobra.NoArgs,
	}
	f := addServeFlags(command)
	newService := addLogFlags(command)
	command.RunE = func(command *cobra.Command, _ []string) error {
		config, err := f.resolve(command.Flags())
		if err != nil {
			return err
		}
		config.Cache.Print = command.ErrOrStderr()
		s, err := server.New(newService(), config)
		if err != nil {
			return err
		}
		return s.Serve(command.Context())
	}
	return command
}

// serveFlags are a server's config, and the flags that are not simply one of its fields.
type serveFlags struct {
	server.Config
	file     string
	srpcPort uint16
	work     string
	inFleet  *pflag.FlagSet
}

// resolve takes in the environment and the config file.
func (f *serveFlags) resolve(flags *pflag.FlagSet) (server.Config, error) {
	setup, err := locate.ThisMachine().Setup(f.file)
	if err == nil {
		err = settings.Apply(flags, setup.File)
	}
	if err != nil {
		return server.Config{}, err
	}
	f.Cache.Dir = cmp.Or(f.Cache.Dir, setup.Folder)
	if !flags.Changed("household") {
		f.Household = f.Sources.SeeTraffic()
	}
	if flags.Changed("srpc-port") {
		if flags.Changed("srpc") {
			return server.Config{}, usage.Errorf("give --srpc or -p, not both")
		}
		_ = f.SRPC.Set(strconv.Itoa(int(f.srpcPort))) // any port will do
	}
	if f.Fleet.Work, err = server.ParsePartitions(f.work, f.Fleet.Partitions); err != nil {
		return server.Config{}, usage.Errorf("--work: %w", err)
	}
	f.inFleet.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed && flag.Name != "nats" && f.Fleet.URL == "" {
			err = usage.Errorf("--%s needs --nats", flag.Name)
		}
	})
	return f.Config, err
}

func addServeFlags(command *cobra.Command) *serveFlags {
	f := new(serveFlags)
	flags := command.Flags()
	flags.StringVar(&f.file, "config", "", "read settings from this TOML `FILE`, or off (default ~/.config/hwcache/hwcache.toml, or "+locate.SystemConfig+" for root)")
	flags.StringVar(&f.Cache.Dir, "data", "", "the data `FOLDER` (default ~/.local/state/hwcache, or "+locate.SystemFolder+" for root)")
	flags.StringArrayVarP(&f.Scripts, "script", "c", nil, "at start, run a `FILE` of CQL or save a .gapl automaton; may be repeated")
	flagSection(command, "Doors", f.addDoors)
	addSourceFlags(command, &f.Sources)
	flagSection(command, "The household", f.addHousehold)
	flagSection(command, "Alerts", f.addAlerts)
	f.inFleet = flagSection(command, "A fleet", f.addFleet)
	flagSection(command, "Limits", f.addLimits)
	completesAs(flags, "config", "FILE.toml")
	completesAs(flags, "script", "SCRIPT")
	completesAs(flags, "job", "SCRIPT")
	return f
}

func (f *serveFlags) addDoors(flags *pflag.FlagSet) {
	f.RPC.HostPort, f.HTTP.HostPort = locate.DefaultRPC, locate.DefaultHTTP
	flags.Var(&f.RPC, "listen", "the `ADDRESS` for MessagePack-RPC over TCP")
	flags.Var(&f.HTTP, "http", "the `ADDRESS` for HTTP and the dashboard")
	flags.StringArrayVar(&f.HTTPHosts, "http-host", nil, "a `NAME` that HTTP clients may call this machine, besides its own; may be repeated")
	flags.StringVar(&f.Certificate, "tls-cert", "", "serve TCP and HTTP over TLS, with the certificate in this PEM `FILE`")
	flags.StringVar(&f.Key, "tls-key", "", "the PEM `FILE` with that certificate's key")
	flags.Var(&f.SRPC, "srpc", "the `ADDRESS` for the original cache's clients, over UDP and with no authentication")
	flags.Uint16VarP(&f.srpcPort, "srpc-port", "p", 0, "the same as --srpc `PORT`")
}

func (f *serveFlags) addHousehold(flags *pflag.FlagSet) {
	flags.BoolVar(&f.Household, "household", false,
		"count each device's traffic and keep allowances (default true with --interface, --conntrack or --netflow)")
	flags.BoolVar(&f.Enforce, "enforce", false, "block and throttle the devices behind --interface, with nftables")
}

func (f *serveFlags) addAlerts(flags *pflag.FlagSet) {
	a := &f.Alerts
	flags.StringVar(&a.Webhook.URL, "webhook", "", "post alerts as JSON to this `URL`")
	flags.StringVar(&a.TokenFile, "webhook-token-file", "", "send the webhook the bearer token in `FILE`")
	flags.StringVar(&a.WebhookCA, "webhook-ca", "", "trust only the certificates in this PEM `FILE`, for the webhook")
	flags.StringVar(&a.MQTT.URL, "mqtt", "", "publish alerts and devices to the broker at `URL`: mqtt://host or mqtts://user@host:port")
	flags.StringVar(&a.PasswordFile, "mqtt-password-file", "", "read the broker's password from `FILE`")
	flags.StringVar(&a.MQTTCA, "mqtt-ca", "", "trust only the certificates in this PEM `FILE`, for the broker")
	flags.StringVar(&a.MQTT.Topic, "mqtt-topic", "hwcache", "the `PREFIX` of each MQTT topic; each server needs its own")
	flags.StringVar(&a.MQTT.Discovery, "mqtt-discovery", "homeassistant", "Home Assistant's discovery `PREFIX`, or off")
	flags.StringArrayVar(&a.Automata, "notify-sends", nil, "also pass on the sends of this saved `AUTOMATON`; may be repeated")
}

func (f *serveFlags) addFleet(flags *pflag.FlagSet) {
	o := &f.Fleet
	flags.StringVar(&o.URL, "nats", "", "join a fleet through the NATS JetStream server at this `URL`")
	flags.StringVar(&o.Credentials, "nats-creds", "", "a `FILE` of NATS credentials, or with an NKey seed")
	flags.StringVar(&o.CA, "nats-ca", "", "trust only the certificates in this PEM `FILE`, for the broker")
	flags.StringVar(&o.Certificate, "nats-cert", "", "show the broker the certificate in this PEM `FILE`")
	flags.StringVar(&o.Key, "nats-key", "", "the PEM `FILE` with that certificate's key")
	flags.StringVar(&o.Site, "site", "", "the `NAME` of this cache in the fleet")
	flags.StringArrayVar(&o.Export, "export", nil, "send a `TOPIC` to the fleet; may be repeated")
	flags.StringArrayVar(&o.Import, "import", nil, "take in other sites' rows of a `TOPIC[=TABLE]`; may be repeated")
	flags.StringArrayVar(&o.Push, "push", nil, "set a persistent `TABLE` for the whole fleet; may be repeated")
	flags.StringArrayVar(&o.Pull, "pull", nil, "keep a persistent `TABLE` as it is pushed; may be repeated")
	flags.IntVar(&o.Partitions, "partitions", 1, "the `NUMBER` of partitions of each topic, the same in the whole fleet")
	flags.StringArrayVar(&o.PartitionKeys, "partition-key", nil, "split by `TOPIC=COLUMN[+COLUMN]` and not by site; may be repeated")
	flags.StringArrayVar(&o.Job, "job", nil, "a `FILE` of CQL or a .gapl automaton that runs on every partition; may be repeated")
	flags.StringVar(&f.work, "work", "", "run the job on these `PARTITIONS`, such as 0-3,6, or all")
	flags.BoolVar(&o.Collect, "collect", false, "take in the job's results, and combine the partial ones")
}

func (f *serveFlags) addLimits(flags *pflag.FlagSet) {
	o := &f.Cache
	flags.Var((*settings.Bytes)(&o.StreamBytes), "stream-bytes", "the capacity of a stream that states none (default 48MiB)")
	flags.Var((*settings.Bytes)(&o.TableBytes), "table-bytes", "the most that a persistent table may hold (default 256MiB)")
	flags.Var((*settings.Bytes)(&o.AutomatonBytes), "automaton-bytes", "the most memory that an automaton may hold (default 64MiB)")
	flags.Var((*settings.Bytes)(&o.QueryBytes), "query-bytes", "the most memory that a query may hold (default 256MiB)")
	flags.Var((*settings.Duration)(&o.QueryTimeout), "query-timeout", "the longest that a select may run (default 30s)")
}
