package main

import (
	"cmp"
	"strconv"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/hwcache/hwcache/internal/cli/locate"
	"github.com/hwcache/hwcache/internal/cli/settings"
	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/internal/server"
	"github.com/hwcache/hwcache/internal/server/endpoint"
	"github.com/hwcache/hwcache/internal/server/service"
)

func newServeCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "serve",
		Short: "Run the server",
		Long: `Serve runs the server until it gets SIGTERM, SIGHUP or an interrupt. It keeps its tables,
tokens and socket in the data folder, and prints where it listens.

Each flag can also come from the environment, as HWCACHE_LOG_LEVEL does for --log-level,
or from the config file, as log-level = "warn". An ADDRESS is host:port, a port on
loopback, or "off". A SIZE is such as 500kB or 48MiB.`,
		Example: `  hwcache serve
  hwcache serve --interface auto --enforce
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
		life := newService()
		config.Cache.Print = service.PrintTo(life.Log)
		s, err := server.New(life, config)
		if err != nil {
			return err
		}
		return s.Serve(command.Context())
	}
	return command
}

// serveFlags holds a server's config, and the flags that do not map directly to one of its fields.
type serveFlags struct {
	server.Config
	file     string
	srpcPort uint16
	work     string
	inFleet  *pflag.FlagSet
}

// resolve applies the environment and the config file, and returns the final config.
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
			return server.Config{}, diag.Usagef("give --srpc or -p, not both")
		}
		_ = f.SRPC.Set(strconv.Itoa(int(f.srpcPort))) // every uint16 is a valid port
	}
	if f.Fleet.Work, err = server.ParsePartitions(f.work, f.Fleet.Partitions); err != nil {
		return server.Config{}, diag.Usagef("--work: %w", err)
	}
	f.inFleet.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed && flag.Name != "nats" && f.Fleet.URL == "" {
			err = diag.Usagef("--%s needs --nats", flag.Name)
		}
	})
	return f.Config, err
}

func addServeFlags(command *cobra.Command) *serveFlags {
	f := new(serveFlags)
	flags := command.Flags()
	flags.Var((*settings.Path)(&f.file), "config", "read settings from this TOML `FILE`, or off (default ~/.config/hwcache/hwcache.toml, or "+locate.SystemConfig+" for root)")
	flags.Var((*settings.Path)(&f.Cache.Dir), "data", "the data `FOLDER` (default ~/.local/state/hwcache, or "+locate.SystemFolder+" for root)")
	flags.VarP((*settings.Paths)(&f.Scripts), "script", "c", "at start, run a `FILE` of CQL or save a .gapl automaton; may be repeated")
	flagSection(command, "Listeners", f.addListeners)
	addSourceFlags(command, &f.Sources)
	flagSection(command, "MQTT topics, files and URLs", f.addConnectors)
	flagSection(command, "The household", f.addHousehold)
	flagSection(command, "Alerts", f.addAlerts)
	f.inFleet = flagSection(command, "A fleet", f.addFleet)
	flagSection(command, "Limits", f.addLimits)
	completesAs(flags, "config", "FILE.toml")
	completesAs(flags, "script", "SCRIPT")
	completesAs(flags, "job", "SCRIPT")
	return f
}

func (f *serveFlags) addListeners(flags *pflag.FlagSet) {
	f.RPC.HostPort, f.HTTP.HostPort = endpoint.DefaultRPC, endpoint.DefaultHTTP
	flags.Var(&f.RPC, "listen", "the `ADDRESS` for MessagePack-RPC over TCP")
	flags.Var(&f.HTTP, "http", "the `ADDRESS` for HTTP and the dashboard")
	flags.Var(&f.Postgres, "postgres", "the `ADDRESS` for PostgreSQL's clients, such as psql and Grafana, whose password is a token")
	flags.StringArrayVar(&f.HTTPHosts, "http-host", nil, "a `NAME` that HTTP clients may call this machine, besides its own; may be repeated")
	flags.Var((*settings.Path)(&f.Certificate), "tls-cert", "use the certificate in this PEM `FILE`, also on loopback, in place of the server's own")
	flags.Var((*settings.Path)(&f.Key), "tls-key", "the PEM `FILE` with that certificate's key")
	flags.BoolVar(&f.Plaintext, "plaintext", false, "use no TLS off loopback either, behind a proxy that does")
	flags.Var(&f.SRPC, "srpc", "the `ADDRESS` for the original cache's clients, over UDP and with no authentication")
	flags.Uint16VarP(&f.srpcPort, "srpc-port", "p", 0, "the same as --srpc `PORT`")
}

func (f *serveFlags) addConnectors(flags *pflag.FlagSet) {
	o := &f.Connectors
	flags.StringArrayVar(&o.Subscribe, "mqtt-subscribe", nil, "insert the messages of the --mqtt broker, as `TABLE=FILTER`; may be repeated")
	flags.StringArrayVar(&o.Publish, "mqtt-publish", nil, "publish each row to the --mqtt broker, as `STREAM=TOPIC`; may be repeated")
	flags.Var((*settings.NamedPaths)(&o.Follow), "follow", "insert the rows of a growing file of CSV or JSON Lines, as `TABLE=FILE`; may be repeated")
	flags.StringArrayVar(&o.Poll, "poll", nil, "insert the JSON or CSV that a URL gives, again and again, as `TABLE=URL`; may be repeated")
	flags.Var((*settings.Duration)(&o.PollInterval), "poll-interval", "the time from one poll of a URL to the next (default 10s)")
	flags.Var((*settings.Duration)(&o.PollTimeout), "poll-timeout", "the longest that a poll may take (default 10s)")
}

func (f *serveFlags) addHousehold(flags *pflag.FlagSet) {
	flags.BoolVar(&f.Household, "household", false,
		"count each device's traffic and keep allowances (default true with --interface, --conntrack or --netflow)")
	flags.BoolVar(&f.Enforce, "enforce", false, "block and throttle devices, with nftables")
	flags.Var((*settings.Ports)(&f.KeptPorts), "keep-port", "a `PORT` of this router that blocked devices may still use; may be repeated")
}

func (f *serveFlags) addAlerts(flags *pflag.FlagSet) {
	a := &f.Alerts
	flags.StringVar(&a.Ntfy.URL, "ntfy", "", "send alerts to the ntfy topic at this `URL`, such as https://ntfy.sh/TOPIC")
	flags.Var((*settings.Path)(&a.Ntfy.TokenFile), "ntfy-token-file", "send ntfy the access token in `FILE`")
	flags.Var((*settings.Path)(&a.Ntfy.CA), "ntfy-ca", "trust only the certificates in this PEM `FILE`, for ntfy")
	flags.StringVar(&a.Slack.URL, "slack", "", "send alerts to the Slack incoming webhook at this `URL`")
	flags.StringVar(&a.Discord.URL, "discord", "", "send alerts to the Discord webhook at this `URL`")
	flags.StringVar(&a.Telegram.URL, "telegram", "", "send alerts by the Telegram bot at this `URL`: https://api.telegram.org/botTOKEN?chat_id=CHAT")
	flags.StringVar(&a.Webhook.URL, "webhook", "", "post alerts as JSON to this `URL`")
	flags.Var((*settings.Path)(&a.Webhook.TokenFile), "webhook-token-file", "send the webhook the bearer token in `FILE`")
	flags.Var((*settings.Path)(&a.Webhook.CA), "webhook-ca", "trust only the certificates in this PEM `FILE`, for the webhook")
	flags.StringVar(&a.MQTT.URL, "mqtt", "", "the broker for alerts, devices and rows, at `URL`: mqtt://host or mqtts://user@host:port")
	flags.Var((*settings.Path)(&a.PasswordFile), "mqtt-password-file", "read the broker's password from `FILE`")
	flags.Var((*settings.Path)(&a.MQTTCA), "mqtt-ca", "trust only the certificates in this PEM `FILE`, for the broker")
	flags.StringVar(&a.MQTT.Topic, "mqtt-topic", "hwcache", "the `PREFIX` of each MQTT topic; each server needs its own")
	flags.StringVar(&a.MQTT.Discovery, "mqtt-discovery", "homeassistant", "Home Assistant's discovery `PREFIX`, or off")
	flags.BoolVar(&a.MQTT.Control, "mqtt-control", false, "let the broker's clients, such as Home Assistant, deny, permit and top up")
	a.MQTT.TopUp = 500_000_000
	flags.Var((*settings.Bytes)(&a.MQTT.TopUp), "mqtt-top-up", "what a press of Home Assistant's button adds to an allowance")
	flags.StringArrayVar(&a.Automata, "notify-sends", nil, "also pass on the sends of this saved `AUTOMATON`; may be repeated")
}

func (f *serveFlags) addFleet(flags *pflag.FlagSet) {
	o := &f.Fleet
	flags.StringVar(&o.URL, "nats", "", "join a fleet through the NATS JetStream server at this `URL`")
	flags.Var((*settings.Path)(&o.Credentials), "nats-creds", "a `FILE` of NATS credentials, or with an NKey seed")
	flags.Var((*settings.Path)(&o.CA), "nats-ca", "trust only the certificates in this PEM `FILE`, for the broker")
	flags.Var((*settings.Path)(&o.Certificate), "nats-cert", "show the broker the certificate in this PEM `FILE`")
	flags.Var((*settings.Path)(&o.Key), "nats-key", "the PEM `FILE` with that certificate's key")
	flags.StringVar(&o.Site, "site", "", "the `NAME` of this cache in the fleet")
	flags.StringArrayVar(&o.Export, "export", nil, "send a `TOPIC` to the fleet; may be repeated")
	flags.StringArrayVar(&o.Import, "import", nil, "take in other sites' rows of a `TOPIC[=TABLE]`; may be repeated")
	flags.StringArrayVar(&o.Push, "push", nil, "set a persistent `TABLE` for the whole fleet; may be repeated")
	flags.StringArrayVar(&o.Pull, "pull", nil, "keep a persistent `TABLE` as it is pushed; may be repeated")
	flags.IntVar(&o.Partitions, "partitions", 1, "the `NUMBER` of partitions of each topic, the same in the whole fleet")
	flags.StringArrayVar(&o.PartitionKeys, "partition-key", nil, "split by `TOPIC=COLUMN[+COLUMN]` and not by site; may be repeated")
	flags.Var((*settings.Paths)(&o.Job), "job", "a `FILE` of CQL or a .gapl automaton that runs on every partition; may be repeated")
	flags.StringVar(&f.work, "work", "", "run the job on these `PARTITIONS`, such as 0-3,6, or all")
	flags.BoolVar(&o.Collect, "collect", false, "take in the job's results, and combine the partial ones")
}

func (f *serveFlags) addLimits(flags *pflag.FlagSet) {
	o := &f.Cache
	flags.Var((*settings.Bytes)(&o.Memory), "memory", "the most memory that the server may take, half of the machine's or the cgroup's unless given; a low one lowers the next four")
	flags.Var((*settings.Bytes)(&o.StreamBytes), "stream-bytes", "the capacity of a stream that states none (default 48MiB)")
	flags.Var((*settings.Bytes)(&o.TableBytes), "table-bytes", "the most that a persistent table may hold (default 256MiB)")
	flags.Var((*settings.Bytes)(&o.AutomatonBytes), "automaton-bytes", "the most memory that an automaton may hold (default 64MiB)")
	flags.Var((*settings.Bytes)(&o.QueryBytes), "query-bytes", "the most memory that a query may hold (default 256MiB)")
	flags.Var((*settings.Duration)(&o.QueryTimeout), "query-timeout", "the longest that a select may run (default 30s)")
}
